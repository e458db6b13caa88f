//! Moving a small rectangle between an image and a buffer. Its rows are too short for a call each.

use nd_index::Float;

/// Some rows of an image, of which every `stride`-th element is taken, and where they lie in a buffer.
#[derive(Clone, Copy)]
pub(super) struct Patch {
    pub(super) rows: usize,
    /// It is not 0.
    pub(super) cols: usize,
    pub(super) in_buffer: Place,
    pub(super) in_image: Place,
}

/// Where the first row starts, and how much later each other one does.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) start: usize,
    pub(super) pitch: usize,
}

impl Place {
    #[inline(always)]
    pub(super) fn row(self, row: usize) -> usize {
        self.start + row * self.pitch
    }
}

impl Patch {
    /// Copies it from the `image` to the `buffer`.
    #[inline(always)]
    pub(super) fn copy<T: Copy>(self, buffer: &mut [T], image: &[T], stride: usize) {
        match (stride, self.cols) {
            (1, 32..) => self.copy_by_vectors::<T, 32, 1>(buffer, image),
            (1, 8..) => self.copy_by_vectors::<T, 8, 1>(buffer, image),
            (1, 4..) => self.copy_by_vectors::<T, 4, 1>(buffer, image),
            (2, 8..) => self.copy_by_vectors::<T, 8, 2>(buffer, image),
            (2, 4..) => self.copy_by_vectors::<T, 4, 2>(buffer, image),
            _ => {
                for row in 0..self.rows {
                    let to = &mut buffer[self.in_buffer.row(row)..][..self.cols];
                    let from = image[self.in_image.row(row)..].iter().step_by(stride);
                    to.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
                }
            }
        }
    }

    /// It goes down one column of vectors at a time. The last overlaps the one before.
    #[inline(always)]
    fn copy_by_vectors<T: Copy, const N: usize, const STRIDE: usize>(
        self,
        buffer: &mut [T],
        image: &[T],
    ) {
        let last = self.cols - N;
        let mut col = 0;
        loop {
            let mut to = self.in_buffer.start + col;
            let mut from = self.in_image.start + col * STRIDE;
            for _ in 0..self.rows {
                let spread = &image[from..from + (N - 1) * STRIDE + 1];
                match STRIDE {
                    1 => buffer[to..to + N].copy_from_slice(spread),
                    _ => buffer[to..to + N]
                        .copy_from_slice(&std::array::from_fn::<T, N, _>(|i| spread[i * STRIDE])),
                }
                to += self.in_buffer.pitch;
                // After the last row, a huge stride may lead anywhere.
                from = from.wrapping_add(self.in_image.pitch);
            }
            if col == last {
                return;
            }
            col = last.min(col + N);
        }
    }

    /// Adds it from the `buffer` to the `image`.
    #[inline(always)]
    pub(super) fn add_back<T: Float>(self, buffer: &[T], image: &mut [T], stride: usize) {
        let mut col = 0;
        while stride == 1 && col + 8 <= self.cols {
            col = self.add_vectors::<T, 8>(buffer, image, [col, col]);
        }
        if stride == 1 && col + 4 <= self.cols {
            col = self.add_vectors::<T, 4>(buffer, image, [col, col]);
        }
        while col < self.cols {
            col = self.add_vectors::<T, 1>(buffer, image, [col, col * stride]);
        }
    }

    /// Adds one column of vectors, from and to these places in a row. It returns the next column.
    #[inline(always)]
    fn add_vectors<T: Float, const N: usize>(
        self,
        buffer: &[T],
        image: &mut [T],
        [col, place]: [usize; 2],
    ) -> usize {
        for row in 0..self.rows {
            let from = self.in_buffer.row(row) + col;
            let to = self.in_image.row(row) + place;
            let terms = &buffer[from..from + N];
            let totals = &mut image[to..to + N];
            let sums: [T; N] = std::array::from_fn(|i| totals[i] + terms[i]);
            totals.copy_from_slice(&sums);
        }
        col + N
    }
}
