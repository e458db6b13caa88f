//! What a search keeps of the points that it meets. Distances are squared.

use nd_index::{Error, Result, scratch};

pub(super) trait Collector {
    /// Returns the distance from which on nothing is wanted.
    fn limit(&self) -> f64;

    /// Takes a point that is under the limit.
    fn offer(&mut self, squared: f64, id: i64);
}

/// The nearest points so far, as a heap with the furthest first.
pub(super) struct Nearest<'a>(&'a mut [(f64, i64)]);

impl<'a> Nearest<'a> {
    pub(super) fn new(heap: &'a mut [(f64, i64)]) -> Self {
        heap.fill((f64::INFINITY, 0));
        Self(heap)
    }
}

impl Collector for Nearest<'_> {
    #[inline]
    fn limit(&self) -> f64 {
        self.0[0].0
    }

    #[inline]
    fn offer(&mut self, squared: f64, id: i64) {
        let heap = &mut *self.0;
        let mut place = 0;
        while 2 * place + 1 < heap.len() {
            let left = 2 * place + 1;
            let child =
                left + usize::from(heap.get(left + 1).is_some_and(|right| right.0 > heap[left].0));
            if heap[child].0 <= squared {
                break;
            }
            heap[place] = heap[child];
            place = child;
        }
        heap[place] = (squared, id);
    }
}

/// The points within a radius.
pub(super) struct Within {
    radius: f64,
    /// It is a little generous, so that no rounding of a bound can lose a point on the edge.
    limit: f64,
    found: Vec<(f64, i64)>,
    failure: Option<Error>,
}

impl Within {
    pub(super) fn new(radius: f64) -> Self {
        Self {
            radius,
            limit: (radius * radius * (1.0 + 1e-9)).next_up(),
            found: Vec::new(),
            failure: None,
        }
    }

    /// Hands the points to `f`, and then forgets them.
    pub(super) fn drain<R>(&mut self, f: impl FnOnce(&mut [(f64, i64)]) -> Result<R>) -> Result<R> {
        let result = self.failure.take().map_or_else(|| f(&mut self.found), Err);
        self.found.clear();
        result
    }
}

impl Collector for Within {
    #[inline]
    fn limit(&self) -> f64 {
        self.limit
    }

    #[inline]
    fn offer(&mut self, squared: f64, id: i64) {
        if squared.sqrt() <= self.radius {
            match scratch::reserve("within", &mut self.found, 1) {
                Ok(()) => self.found.push((squared, id)),
                Err(error) => self.failure = Some(error),
            }
        }
    }
}
