//! Random draws. One that is a shifted and scaled standard draw has the gradient of that.

use nd_index::Result;
use nd_tensor::op::Draw;
use nd_tensor::random;

use super::step::{Backward, Shares};

pub(super) fn shares(op: Draw, step: &Backward<'_>) -> Result<Shares> {
    let key = step.x(0);
    let g = step.g();
    let out = step.out(0);
    step.each(|number| match (op, number) {
        (Draw::Uniform, _) => {
            let standard = random::uniform(key, g.shape(), 0, 1, step.stored_dtype())?;
            g.try_mul(if number == 1 { standard.rsub(1)? } else { standard })
        }
        (Draw::Normal | Draw::LogNormal, _) => {
            let g = if op == Draw::Normal { g.clone() } else { g.try_mul(out)? };
            if number == 1 {
                Ok(g)
            } else {
                g.try_mul(random::normal(key, g.shape(), 0, 1, g.dtype())?)
            }
        }
        (Draw::Exponential, _) => g.try_mul(random::exponential(key, g.shape(), 1, g.dtype())?),
        (Draw::Gamma, 2) => g.try_mul(out.try_div(step.x(2))?),
        _ => Err(step.no_rule("in this parameter")),
    })
}
