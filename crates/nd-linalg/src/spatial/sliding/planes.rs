//! The direct loop, for a result whose planes each come from one plane of the input.

use nd_index::kernel::build_in_chunks;
use nd_index::simd::vectorized_to_avx2;
use nd_index::{Array, Element, Result};

use super::geometry::{Geometry, zip_run};
use super::options::NAME;

/// How many results are built up at a time.
const STRIP: usize = 512;
/// How many results a task takes at least.
const UNIT: usize = 2048;

/// How the elements in a window are combined.
pub(super) trait Combine<T>: Sync {
    type Total: Copy;
    const START: Self::Total;

    /// Returns the plane of the input that a plane of the result comes from.
    fn source(&self, plane: usize) -> usize {
        plane
    }

    /// Returns the function that adds the element at one tap to a total.
    fn step(&self, plane: usize, tap: usize) -> impl Fn(&mut Self::Total, T);

    fn finish(total: Self::Total) -> T;
}

/// Returns the channels-first array of `shape`, from the row-major planes in `input`.
pub(super) fn combine<T: Element, C: Combine<T>>(
    input: &[T],
    geometry: &Geometry,
    shape: &[usize],
    how: &C,
) -> Result<Array<T>> {
    let work = shape.iter().fold(geometry.taps(), |work, &len| work.saturating_mul(len));
    let inputs = geometry.inputs();
    let stride = geometry.stride();
    build_in_chunks(NAME, shape, (UNIT, work), &|units, out: &mut [T]| {
        let first = units.start * UNIT;
        let mut totals = [C::START; STRIP];
        vectorized_to_avx2(|| {
            for segment in geometry.segments(first..first + out.len(), STRIP) {
                let plane = &input[how.source(segment.plane) * inputs..][..inputs];
                let totals = &mut totals[..segment.places.len()];
                totals.fill(C::START);
                geometry.for_each_run(
                    &segment,
                    #[inline(always)]
                    |tap, part, source| {
                        zip_run(
                            &mut totals[part],
                            &plane[source..],
                            stride,
                            how.step(segment.plane, tap),
                        )
                    },
                );
                out[segment.places]
                    .iter_mut()
                    .zip(totals)
                    .for_each(|(out, total)| *out = C::finish(*total));
            }
        });
    })
}
