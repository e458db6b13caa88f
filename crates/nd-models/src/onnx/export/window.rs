//! Convolutions and pools as ONNX's operators.

use nd_index::{DType, Result};
use nd_linalg::rules::{Extent, Sizes, Slide};
use nd_tensor::op::Spatial;

use super::builder::{Builder, Operand, fixed, int, ints, text};
use super::inexpressible;

impl Builder<'_> {
    pub(super) fn spatial(&mut self, op: &Spatial, operands: &[Operand]) -> Result<String> {
        let first =
            |operand: &Operand| Vec::from_iter(operand.shape.iter().map(|length| length[0]));
        let x = &operands[0];
        let (operator, slide, window, sliding) = match op {
            Spatial::Conv(sliding) => ("Conv", Slide::Conv, first(&operands[1]), sliding),
            Spatial::ConvTranspose(sliding) => {
                ("ConvTranspose", Slide::ConvTranspose, first(&operands[1]), sliding)
            }
            Spatial::MaxPool(window, sliding) => {
                ("MaxPool", Slide::MaxPool, window.to_vec(), sliding)
            }
            Spatial::AvgPool(window, sliding) => {
                ("AveragePool", Slide::AvgPool, window.to_vec(), sliding)
            }
            _ => return Err(inexpressible(format_args!("the operation {op:?}"))),
        };
        let Sizes { extents, groups, has_channels_last, .. } =
            Sizes::new(slide, &first(x), &window, sliding)?;
        if has_channels_last || sliding.clone().ceil_mode(true) == **sliding {
            return Err(inexpressible("a window with the channels last, or one that rounds up"));
        }
        let each = |part: fn(&Extent) -> usize| extents.iter().map(part);
        let mut attributes = vec![
            ints("kernel_shape", each(|extent| extent.window)),
            ints("strides", each(|extent| extent.stride)),
            ints("dilations", each(|extent| extent.dilation)),
        ];
        let counts_padding = sliding.clone().count_padding(true) == **sliding;
        match slide {
            Slide::Conv | Slide::ConvTranspose => attributes.push(int("group", groups)),
            Slide::AvgPool => attributes.push(int("count_include_pad", counts_padding)),
            _ => {}
        }
        let weights = Vec::from_iter(operands[1..].iter().map(|operand| &*operand.name));
        let apply = |builder: &mut Self, x: &str, attributes: &[_]| {
            builder.with(operator, &[&[x], &weights[..]].concat(), attributes)
        };

        if slide == Slide::ConvTranspose {
            let reach = |extent: &Extent| (extent.input - 1) * extent.stride + extent.span();
            let cut = extents
                .iter()
                .map(|extent| reach(extent).saturating_sub(extent.before + extent.output));
            attributes.push(ints("pads", each(|extent| extent.before).chain(cut)));
            attributes.push(ints(
                "output_padding",
                extents
                    .iter()
                    .map(|extent| (extent.before + extent.output).saturating_sub(reach(extent))),
            ));
            return Ok(apply(self, &x.name, &attributes));
        }
        let follows_length =
            |(extent, length): (&Extent, &Vec<usize>)| extent.stride > 1 && fixed(length).is_none();
        let is_open = sliding.clone().same_padding() == **sliding
            && extents.iter().zip(&x.shape[2..]).any(follows_length);
        // ONNX Runtime takes `auto_pad`, and a pool's `pads`, only within these limits.
        let is_plain = |extent: &Extent| match is_open {
            true => extent.dilation == 1 && extent.window >= extent.stride,
            false => slide == Slide::Conv || extent.before.max(extent.after) < extent.window,
        };
        let margins = each(|extent| extent.before).chain(each(|extent| extent.after));
        if extents.iter().all(is_plain) {
            attributes.push(if is_open {
                text("auto_pad", "SAME_UPPER")
            } else {
                ints("pads", margins)
            });
            return Ok(
                self.in_floats(&x.name, x.dtype, |builder, x| apply(builder, x, &attributes))
            );
        }

        let pads = if is_open {
            self.same_margins(&x.name, &extents)?
        } else {
            self.list(margins.map(|len| len as i64))?
        };
        let axes = self.list((2..).take(extents.len()))?;
        let is_greatest = slide == Slide::MaxPool && x.dtype.is_float();
        let fill = self.number(
            if is_greatest { f64::NEG_INFINITY } else { 0.0 },
            if x.dtype == DType::Bool { DType::F32 } else { x.dtype },
        )?;
        let padded = |builder: &mut Self, x: &str| {
            let padded = builder.node("Pad", &[x, &pads, &fill, &axes]);
            apply(builder, &padded, &attributes)
        };
        let result = self.in_floats(&x.name, x.dtype, padded);
        if slide != Slide::AvgPool || counts_padding {
            return Ok(result);
        }
        let one = self.number(1.0, x.dtype)?;
        let shape = self.node("Shape", &[&x.name]);
        let ones = self.node("Expand", &[&one, &shape]);
        let shares = padded(self, &ones);
        Ok(self.node("Div", &[&result, &shares]))
    }

    /// Returns the margins before and then after each spatial axis, with which only the stride changes its length.
    fn same_margins(&mut self, x: &str, extents: &[Extent]) -> Result<String> {
        let strides = self.list(extents.iter().map(|extent| extent.stride as i64))?;
        let reaches = self.list(extents.iter().map(|extent| extent.span() as i64 - 1))?;
        let [zero, one, two] = [self.list([0])?, self.list([1])?, self.list([2])?];
        let lengths = self.with("Shape", &[x], [int("start", 2)]);
        let last = self.node("Sub", &[&lengths, &one]);
        let past_last_start = self.node("Mod", &[&last, &strides]);
        let lacking = self.node("Sub", &[&reaches, &past_last_start]);
        let total = self.node("Max", &[&lacking, &zero]);
        let before = self.node("Div", &[&total, &two]);
        let after = self.node("Sub", &[&total, &before]);
        Ok(self.with("Concat", &[&before, &after], [int("axis", 0)]))
    }
}
