//! Prints the time of each operation on tensors, over that of the typed one.

use std::hint::black_box;
use std::time::{Duration, Instant};

use nd4rs::prelude::*;
use nd4rs::{Number, Ordered, Result, Rng, Tensor, tensor, where_};

/// One round's ratio varies by a tenth, so a case gets as many as fit its time, and at least a few.
const CASE: Duration = Duration::from_millis(1500);
const FEWEST_ROUNDS: usize = 41;
const BATCH: Duration = Duration::from_millis(1);
/// About how many small frames fill a page.
const PLACEMENTS: usize = 101;
const COLUMNS: usize = 400;

/// Calls `f` so many small frames further down the stack, with as many small blocks taken from the heap.
#[inline(never)]
fn displaced(frames: usize, f: &dyn Fn() -> f64) -> f64 {
    let block = black_box(Box::new([0_u8; 24]));
    let result = if frames == 0 { f() } else { displaced(frames - 1, f) };
    black_box((block, result)).1
}

/// Returns the median ratio of the two times. They take turns, so that a slow spell falls on both. Each round
/// has other addresses, since one placement of the stack and the heap can favour either side.
fn ratio(typed: &dyn Fn(), tensor: &dyn Fn()) -> f64 {
    let time = |work: &dyn Fn(), count: u32| {
        let start = Instant::now();
        (0..count).for_each(|_| work());
        start.elapsed()
    };
    let count = (0..)
        .map(|power| 1 << power)
        .find(|&count| time(typed, count) >= BATCH)
        .expect("time passes");
    let round = |number: usize| match number % 2 {
        0 => time(tensor, count).div_duration_f64(time(typed, count)),
        _ => time(typed, count).div_duration_f64(time(tensor, count)).recip(),
    };
    let start = Instant::now();
    let numbers = (0..).take_while(|&number| number < FEWEST_ROUNDS || start.elapsed() < CASE);
    let placed = |number: usize| displaced(number % PLACEMENTS, &|| round(number));
    let mut ratios = Vec::from_iter(numbers.map(placed));
    ratios.sort_by(f64::total_cmp);
    ratios[ratios.len() / 2]
}

/// Lists each operation with its ratio. A row is one expression for both, or the typed one and then
/// the tensors'.
macro_rules! ratios {
    ($arrays:ident $tensors:ident $names:tt: $($title:literal $typed:expr $(=> $tensor:expr)?;)*) => {
        vec![$({
            let typed = || {
                #[allow(unused_variables)]
                let $names = black_box(&$arrays);
                _ = black_box($typed);
            };
            let tensor = || {
                #[allow(unused_variables)]
                let $names = black_box(&$tensors);
                _ = black_box(ratios!(@last $typed $(, $tensor)?));
            };
            ($title, ratio(&typed, &tensor))
        }),*]
    };
    (@last $only:expr) => { $only };
    (@last $typed:expr, $tensor:expr) => { $tensor };
}

fn column<T: Number + Ordered>(rows: usize) -> Result<Vec<(&'static str, f64)>> {
    let mut rng = Rng::new(0);
    let mut draw = |shape: [usize; 2]| rng.integers(shape, 1_u8..100).map(Array::into_cast::<T>);
    let shapes = [[rows, COLUMNS], [rows, COLUMNS], [rows, 1], [COLUMNS, 64]];
    let [a, b, c, w] = shapes.map(|shape| draw(shape).map(Tensor::from));
    let mask = Tensor::from(rng.bernoulli([rows, COLUMNS], 0.5)?);
    let order = Tensor::from(rng.permutation(rows)?);
    // Both sides read the same memory.
    let tensors = (a?, b?, c?, w?, mask, order);
    let (a, b, c, w, mask, order) = &tensors;
    let arrays = (
        a.view::<T>()?,
        b.view::<T>()?,
        c.view::<T>()?,
        w.view::<T>()?,
        mask.view::<bool>()?,
        order.view::<i64>()?,
    );
    let [two, fifty] = [2, 50].map(Element::cast::<T>);
    Ok(ratios! { arrays tensors (a, b, c, w, mask, order):
        "`a + b`" a + b;
        "`a * 2`" a * two => a * 2;
        "`a - column`" a - c;
        "`(a + b) * b - 2`" (a + b) * b - two => (a + b) * b - 2;
        "`a / b`" a / b;
        "`less`" a.less(b);
        "`clamp`" a.clamp(two, fifty) => a.clamp(2, 50);
        "`where_`" where_(mask, a, b) => tensor::where_(mask, a, b);
        "cast to `i16`" a.cast::<i16>() => a.to_dtype(DType::I16);
        "`sum`" a.sum();
        "`var_axis`" a.var_axis(Ddof(0), 0);
        "`argmax_axis`" a.argmax_axis(1);
        "`cumsum`" a.cumsum(1);
        "`sorted`" a.sorted(1);
        "transposed copy" a.t().to_order(Order::C);
        "`take`" a.take(order, 0);
        "`matmul`" a.matmul(w);
    })
}

fn floats<T: Float>(rows: usize) -> Result<Vec<(&'static str, f64)>> {
    let tensors = (Tensor::from(Rng::new(0).uniform([rows, COLUMNS], T::ZERO, T::ONE)?),);
    let arrays = (tensors.0.view::<T>()?,);
    Ok(ratios! { arrays tensors (a,):
        "`exp`" a.exp();
        "`sqrt`" a.sqrt();
        "`softmax`" a.softmax(1);
    })
}

fn main() -> Result<()> {
    for rows in [250, 10_000] {
        let columns = [
            [column::<f32>(rows)?, floats::<f32>(rows)?].concat(),
            [column::<f64>(rows)?, floats::<f64>(rows)?].concat(),
            column::<i32>(rows)?,
            column::<i64>(rows)?,
            column::<u8>(rows)?,
        ];
        println!(
            "| [{rows}, {COLUMNS}] | `f32` | `f64` | `i32` | `i64` | `u8` |\n|---|---|---|---|---|---|"
        );
        for (row, (title, _)) in columns[0].iter().enumerate() {
            let cells = columns.each_ref().map(|column| {
                column.get(row).map_or(String::new(), |(_, ratio)| format!("{ratio:.2}"))
            });
            println!("| {title} | {} |", cells.join(" | "));
        }
        println!();
    }
    let arrays = [Array::<f64>::ones([16]), Array::ones([16])];
    let tensors = arrays.clone().map(Tensor::from);
    let small = ratios! { arrays tensors [a, b]: "`a + b`" a + b; };
    println!("Adding two `f64` of shape [16]: {:.2}", small[0].1);
    Ok(())
}
