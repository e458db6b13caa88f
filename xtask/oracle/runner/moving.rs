//! The operations that make, view, select and join.

use nd4rs::prelude::*;
use nd4rs::{Indexing, Number, Ordered, match_dtype};

use crate::call::Call;
use crate::table::{Arrays, Fallible, Infallible, Outcome, operations};

pub(crate) const ORDERS: &[Order] = &[Order::C, Order::F];
pub(crate) const SCATTERS: &[Scatter] = {
    use Scatter::*;
    &[Assign, Add, Sub, Mul, Div, Min, Max]
};

pub(crate) fn pads<T: Element>(constant: T) -> [Pad<T>; 5] {
    [Pad::Constant(constant), Pad::Edge, Pad::Reflect, Pad::Symmetric, Pad::Wrap]
}

pub(crate) fn new_shape(call: &Call) -> Vec<usize> {
    call.ints(0).into_iter().map(|len| len.try_into().unwrap_or(INFER)).collect()
}

operations! { |c, a, T|
    any: Element {
        zeros = Array::<T>::try_zeros(c.shape(0));
        ones = Array::<T>::ones(c.shape(0));
        full = Array::try_full(c.shape(0), c.scalar::<T>(0));
        eye = Array::<T>::eye(c.get(0));
        one_hot = Array::<T>::one_hot(c.array::<i64>(0), c.get(0), c.int(1));
        meshgrid = nd4rs::meshgrid(c.all::<T>(), c.choice(0, &[Indexing::Ij, Indexing::Xy]));
        cast = match_dtype!(DType::from_name(&c.get::<String>(0)).expect("it is a dtype"), U => AnyArray::from(a(0).cast::<U>()));

        [t squeeze flatten flatnonzero argwhere nonzero] ();
        [slice select] (&c.selectors(0));
        [flip squeeze_axis expand_dims permute] (c.ints(0));
        [index_axis swap_axes move_axis roll] (c.int(0), c.int(1));
        [diagonal diag triu tril unstack] (c.int(0));
        [windows repeat] (c.get(0), c.int(1));
        [broadcast_to tile] (c.shape(0));
        [to_order ravel_with] (c.choice(0, ORDERS));
        [reshape_with] (new_shape(c), c.choice(1, ORDERS));
        [repeat_each] (c.shape(0), c.int(1));
        [pad] (c.get::<Vec<(usize, usize)>>(0), c.choice(1, &pads(c.scalar::<T>(1))));
        split = match c.get(0) {
            serde_json::Value::Array(_) => a(0).split(c.ints(0), c.int(1)),
            _ => a(0).split(c.int(0), c.int(1)),
        };
        concat = nd4rs::concat(c.all::<T>(), c.int(0));
        stack = nd4rs::stack(c.all::<T>(), c.int(0));
        vstack = nd4rs::vstack(c.all::<T>());
        hstack = nd4rs::hstack(c.all::<T>());

        where_ = nd4rs::where_(&c.array(2), a(0), a(1));
        [mask_select] (&c.array(1));
        [take take_along_axis] (c.array::<i64>(1), c.int(0));
        [gather_nd] (c.array::<i64>(1));
        mut [assign] (a(1));
        mut [fill] (c.scalar(1));
        mut [put] (&c.selectors(0), a(1));
        mut [mask_assign] (&c.array(1), a(2));
        mut [put_along_axis] (c.array::<i64>(1), a(2), c.int(0));
        mut [scatter] (c.choice(0, SCATTERS), c.array::<i64>(1), a(2), c.int(1));
        mut [scatter_nd] (c.choice(0, SCATTERS), c.array::<i64>(1), a(2));
    }
    real: Number & Ordered {
        arange = Array::<T>::arange(c.scalar(0), c.scalar(1), c.scalar(2));
    }
    float: Float {
        linspace = Array::<T>::try_linspace(c.scalar(0), c.scalar(1), c.get(0));
    }
}
