//! Which loop the planner picks. That each loop is right is tested on arrays, in `nd4rs`.

use nd_shape::plan::{Direction, Grain, Plan, Reduction, Style};
use nd_shape::resolve::AxisSet;
use nd_shape::{Layout, Order, Result, s};

const FLOATS: Grain = Grain { capacity: 4096, narrowest: 4, widest: 4 };

fn c<const N: usize>(shape: [usize; N]) -> Layout {
    Layout::contiguous(shape, Order::C).unwrap()
}

#[test]
fn the_loop_suits_the_strides() -> Result<()> {
    let (square, narrow) = (c([1024, 1024]), c([9000, 3]));
    for (result, operand, style) in [
        (&square, square.clone(), Style::Contiguous),
        (&square.transpose(), square.transpose(), Style::Contiguous),
        (&narrow, narrow.clone(), Style::Contiguous),
        (&c([512, 2048]), c([2048]), Style::Contiguous),
        (&square, c([1024]), Style::ShortRows),
        (&c([512, 2048]), c([512, 1]), Style::Broadcast),
        (&c([9000, 40]), c([9000, 1]), Style::ShortRows),
        (&c([9000, 40]), c([40, 9000]).transpose(), Style::ShortRows),
        (&square, square.transpose(), Style::Tiled),
        (&narrow, c([3]), Style::ShortRows),
        (&c([900, 26]), c([900, 30]).slice(s![.., ..26])?.0, Style::ShortRows),
        (&c([512, 2048]), c([512, 4096]).slice(s![.., ..;2])?.0, Style::Strided),
    ] {
        let plan = Plan::unordered(result.shape(), &[result, &operand], FLOATS, false);
        assert_eq!(plan.style(), style, "{operand:?}");
        let visited = plan.blocks(0..plan.block_count()).map(|block| block.rows * block.cols);
        assert_eq!(visited.sum::<usize>(), result.len());
    }
    Ok(())
}

#[test]
fn only_a_last_operand_stands_and_only_along_long_rows() {
    let (wide, narrow, column) = (c([90, 5000]), c([90, 40]), c([90, 1]));
    let crossing = c([5000, 90]).transpose();
    for (operands, stands) in [
        ([&wide, &wide, &column], true),
        ([&wide, &wide, &Layout::SCALAR], true),
        ([&wide, &column, &wide], false),
        ([&wide, &crossing, &column], false),
        ([&narrow, &narrow, &column], false),
    ] {
        let plan = Plan::unordered(operands[0].shape(), &operands, FLOATS, true);
        assert_eq!(plan.style() == Style::RowConstant, stands, "{operands:?}");
    }
}

#[test]
fn reductions_run_along_memory() {
    for (input, axis, direction) in [
        (c([2000, 3000]), 1, Direction::Along),
        (c([2000, 40]), 1, Direction::Rows),
        (c([2000, 2000]), 0, Direction::InPlace),
        (c([900, 28, 40]), 1, Direction::InPlace),
        (c([900, 2, 40]), 1, Direction::Across),
        (c([2000, 3000]).transpose(), 0, Direction::Along),
        (c([9000, 40]), 0, Direction::Stacked),
        (c([9000, 3]), 0, Direction::Stacked),
        (c([9000, 3]), 1, Direction::Across),
    ] {
        let axes = AxisSet::of(&[axis]);
        let result = Layout::contiguous(axes.kept().reduce(input.shape()), Order::C).unwrap();
        assert_eq!(
            Reduction::new(input.shape(), &[&input, &result], axes, 4096, Some(32)).direction,
            direction
        );
    }
}
