//! Passing on and checking.

use nd_index::{DType, INFER, Result};

use super::{Attributes, Built, Family, Kernel, fails, misfit};

pub(super) const OPERATIONS: Family = &[
    ("Identity", identity),
    ("IdentityN", identities),
    ("Snapshot", identity),
    ("PlaceholderWithDefault", with_default),
    ("StopGradient", |a| a.unary(|x| Ok(x.detach()))),
    ("NoOp", |a| a.several(0..=0, Vec::new(), |_| Ok(Vec::new()))),
    ("Assert", assert),
    ("CheckNumerics", check_numerics),
    ("EnsureShape", ensure_shape),
];

fn identity(a: &mut Attributes) -> Result<Built> {
    a.unary(|x| Ok(x.clone()))
}

fn identities(a: &mut Attributes) -> Result<Built> {
    let dtypes: Vec<DType> = a.required("T")?;
    let count = dtypes.len();
    a.several(count..=count, dtypes.iter().copied().map(Some).collect(), move |x| {
        match x.iter().zip(&dtypes).position(|(x, &dtype)| x.dtype() != dtype) {
            Some(k) => {
                Err(misfit(format_args!("operand {k} is {}, not {}", x[k].dtype(), dtypes[k])))
            }
            None => Ok(x.to_vec()),
        }
    })
}

fn with_default(a: &mut Attributes) -> Result<Built> {
    let dtype = a.required("dtype")?;
    let shape = a.shape("shape")?;
    Ok(Built { fed_shape: shape.clone(), ..ensuring(a.all_of(dtype), shape)? })
}

/// The operands after the condition are its message.
fn assert(a: &mut Attributes) -> Result<Built> {
    a.skip(&["T", "summarize"]).expect_operands(1..)?;
    let kernel = Kernel::new(|mut operands| {
        if fails(&operands.swap_remove(0).into_tensor()?)? {
            return Err(misfit("the assertion fails"));
        }
        Ok(Vec::new())
    });
    Ok(Built { kernel, dtypes: Vec::new(), shown: 0, fed_shape: None })
}

fn check_numerics(a: &mut Attributes) -> Result<Built> {
    let message = a.get_or("message", String::new())?;
    a.unary(move |x| {
        if fails(&x.is_finite()?)? {
            return Err(misfit(format_args!("a value is not finite: {message:?}")));
        }
        Ok(x.clone())
    })
}

fn ensure_shape(a: &mut Attributes) -> Result<Built> {
    let shape = a.shape("shape")?;
    ensuring(a, shape)
}

fn ensuring(a: &mut Attributes, shape: Option<Vec<usize>>) -> Result<Built> {
    let Some(shape) = shape else { return identity(a) };
    a.unary(move |x| {
        let agree = |(&wanted, &len): (&usize, &usize)| wanted == len || wanted == INFER;
        if shape.len() != x.rank() || !shape.iter().zip(x.shape()).all(agree) {
            return Err(misfit(format_args!("{:?} is not the shape that it ensures", x.shape())));
        }
        Ok(x.clone())
    })
}
