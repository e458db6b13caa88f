//! A KD-tree that can change, as a forest of balanced ones.
//!
//! Each tree holds a range of ids, and is over twice as large as the next. A new point is a tree of its
//! own, which merges with those before it until that holds again. So no order of insertion unbalances
//! anything.

mod balanced;
mod found;

use nd_index::threads::try_split_mut;
use nd_index::{Array, ArrayRef, AsArray, CowArray, Dims, During, Error, Ordered, Result, scratch};

use self::balanced::{LEAF, Points, Tree};
use self::found::{Collector, Nearest, Within};
use crate::wide::{elements, elements_mut, packed};

/// No squared distance between coordinates up to this overflows.
const LARGEST: f64 = 1e140;
/// About what a query costs, in additions.
const COST: usize = 4000;

/// Finds the points nearest to others, by Euclidean distance.
///
/// A point has an id: its row for [`from_points`](Self::from_points), and then the next numbers in turn.
/// Coordinates are held as `f64`, and must be finite and at most 1e140 in size. Points under 1e-150 apart may count as one place. Building takes
/// `O(n log n)` time, and a change `O(log² n)` on average. Past 15 dimensions or so, a query visits most
/// points, and [`cdist`](crate::DistanceExt::cdist) is faster.
///
/// ```
/// use nd_index::array;
/// use nd_linalg::KdTree;
///
/// let mut tree = KdTree::from_points(array![[0.0, 0.0], [3.0, 4.0], [9.0, 9.0]])?;
/// let found = tree.nearest(array![3.0, 0.0], 2)?;
/// assert_eq!((found.indices, found.distances), (array![0, 1], array![3.0, 4.0]));
///
/// assert_eq!(tree.insert(array![3.0, 1.0])?, 3);
/// assert!(tree.remove(0)?);
/// assert_eq!(tree.within(array![3.0, 0.0], 4.0)?.indices, array![3, 1]);
/// # Ok::<(), nd_index::Error>(())
/// ```
#[doc(alias("KDTree", "cKDTree"))]
#[derive(Clone, Debug)]
pub struct KdTree {
    dimension: usize,
    trees: Vec<Tree>,
    next_id: i64,
}

/// Points that a [`KdTree`] has found, nearest first.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Neighbors {
    /// Their ids.
    pub indices: Array<i64>,
    /// How far each is from its query.
    pub distances: Array<f64>,
}

impl Neighbors {
    /// Takes squared distances and ids.
    fn new(operation: &'static str, shape: &[usize], found: &[(f64, i64)]) -> Result<Self> {
        Ok(Self {
            indices: Array::from_vec(
                shape,
                scratch::collect(operation, found.iter().map(|(_, id)| *id))?,
            )?,
            distances: Array::from_vec(
                shape,
                scratch::collect(operation, found.iter().map(|(squared, _)| squared.sqrt()))?,
            )?,
        })
    }
}

impl KdTree {
    /// Returns a tree with no points, for points of `dimension` coordinates.
    ///
    /// # Errors
    /// Fails when `dimension` is 0.
    pub fn new(dimension: usize) -> Result<Self> {
        if dimension == 0 {
            return Err(Error::invalid("KdTree", "a point needs at least one coordinate"));
        }
        Ok(Self { dimension, trees: Vec::new(), next_id: 0 })
    }

    /// Returns a tree of the rows of a matrix.
    ///
    /// # Errors
    /// Fails unless it is a matrix with a column, and its coordinates are in range.
    pub fn from_points<T: Ordered>(points: impl AsArray<Elem = T>) -> Result<Self> {
        let points = points.as_array();
        let &[count, dimension] = points.shape() else {
            return Err(Error::rank("KdTree", points.shape(), "a matrix with a point in each row"));
        };
        let mut forest = Self::new(dimension)?;
        let coordinates = forest.checked("KdTree", points, Some(2))?;
        let ids = scratch::collect("KdTree", (0..count).map(|id| id as i64))?;
        forest.trees.push(Tree::new(dimension, elements(&coordinates), &ids)?);
        forest.next_id = count as i64;
        Ok(forest)
    }

    /// Returns the number of coordinates in a point.
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// Returns the number of points.
    pub fn len(&self) -> usize {
        self.trees.iter().map(Tree::len).sum()
    }

    /// Tells whether there are no points.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Adds a point, and returns its id.
    ///
    /// # Errors
    /// Fails, and changes nothing, unless it is a vector of the tree's dimension, in range.
    pub fn insert<T: Ordered>(&mut self, point: impl AsArray<Elem = T>) -> Result<i64> {
        let coordinates = self.checked("insert", point.as_array(), Some(1))?;
        let mut points =
            Points { coordinates: elements(&coordinates).into(), ids: vec![self.next_id] };
        let mut kept = self.trees.len();
        while kept > 0 && self.trees[kept - 1].len() <= (2 * points.ids.len()).max(LEAF / 2) {
            kept -= 1;
            self.trees[kept].list(&mut points).during("insert")?;
        }
        let merged =
            Tree::new(self.dimension, &points.coordinates, &points.ids).during("insert")?;
        self.trees.truncate(kept);
        self.trees.push(merged);
        self.next_id += 1;
        Ok(self.next_id - 1)
    }

    /// Removes the point with this id, and tells whether there was one.
    ///
    /// # Errors
    /// Fails, and changes nothing, when memory runs out.
    #[doc(alias = "delete")]
    pub fn remove(&mut self, id: i64) -> Result<bool> {
        let Some(number) = self.trees.iter().position(|tree| tree.may_hold(id)) else {
            return Ok(false);
        };
        let was_there = self.trees[number].remove(id).during("remove")?;
        if self.trees[number].len() == 0 {
            self.trees.remove(number);
        }
        Ok(was_there)
    }

    /// Returns the `k` points nearest to each of `queries`, whose last axis holds the coordinates. In the
    /// result, that axis has length `k`. Of points that are equally far, any may be chosen. Queries are
    /// shared among threads.
    ///
    /// # Errors
    /// Fails when a query is of another dimension or out of range, or there are fewer than `k` points.
    #[doc(alias("query", "knn", "nn"))]
    pub fn nearest<T: Ordered>(
        &self,
        queries: impl AsArray<Elem = T>,
        k: usize,
    ) -> Result<Neighbors> {
        let queries = self.checked("nearest", queries.as_array(), None)?;
        self.nearest_of(&queries, k)
    }

    fn nearest_of(&self, queries: &ArrayRef<f64>, k: usize) -> Result<Neighbors> {
        if k > self.len() {
            return Err(Error::invalid(
                "nearest",
                format_args!("cannot find {k} of {} points", self.len()),
            ));
        }
        let mut shape = Dims::from(queries.shape());
        shape[queries.rank() - 1] = k;
        let mut found = Array::try_full(&shape, (0.0, 0)).during("nearest")?;
        let work = (queries.len() / self.dimension).saturating_mul(COST + 100 * k);
        let queries = elements(queries);
        try_split_mut(elements_mut(&mut found), k, work, |numbers, found| {
            let mut gaps = scratch::filled("nearest", self.dimension, 0.0)?;
            for (query, found) in queries[numbers.start * self.dimension..]
                .chunks_exact(self.dimension)
                .zip(found.chunks_exact_mut(k))
            {
                self.search(query, &mut gaps, &mut Nearest::new(found));
                sort(found);
            }
            Ok(())
        })?;
        Neighbors::new("nearest", &shape, elements(&found))
    }

    /// Returns the points that are at most `radius` from `query`.
    ///
    /// # Errors
    /// Fails unless `query` is a vector of the tree's dimension, in range, and `radius` is 0 or more.
    #[doc(alias("query_ball_point", "query_radius"))]
    pub fn within<T: Ordered>(
        &self,
        query: impl AsArray<Elem = T>,
        radius: f64,
    ) -> Result<Neighbors> {
        let query = self.checked("within", query.as_array(), Some(1))?;
        self.within_of("within", elements(&query), radius).map(|mut each| each.remove(0))
    }

    /// Like [`within`](Self::within), for each row of a matrix. Queries are shared among threads.
    #[allow(clippy::missing_errors_doc)]
    pub fn within_each<T: Ordered>(
        &self,
        queries: impl AsArray<Elem = T>,
        radius: f64,
    ) -> Result<Vec<Neighbors>> {
        let queries = self.checked("within_each", queries.as_array(), Some(2))?;
        self.within_of("within_each", elements(&queries), radius)
    }

    fn within_of(
        &self,
        operation: &'static str,
        queries: &[f64],
        radius: f64,
    ) -> Result<Vec<Neighbors>> {
        if radius.is_nan() || radius < 0.0 {
            return Err(Error::invalid(
                operation,
                format_args!("needs a radius of 0 or more, not {radius}"),
            ));
        }
        let mut results =
            scratch::collect(operation, (0..queries.len() / self.dimension).map(|_| None))?;
        let work = results.len().saturating_mul(COST);
        try_split_mut(&mut results, 1, work, |numbers, results| {
            let mut gaps = scratch::filled(operation, self.dimension, 0.0)?;
            let mut within = Within::new(radius);
            for (query, result) in
                queries[numbers.start * self.dimension..].chunks_exact(self.dimension).zip(results)
            {
                self.search(query, &mut gaps, &mut within);
                *result = Some(within.drain(|found| {
                    sort(found);
                    Neighbors::new(operation, &[found.len()], found)
                })?);
            }
            Ok(())
        })
        .during(operation)?;
        scratch::collect(
            operation,
            results.into_iter().map(|result| result.expect("each query has been answered")),
        )
    }

    fn search(&self, query: &[f64], gaps: &mut [f64], collector: &mut impl Collector) {
        self.trees.iter().for_each(|tree| tree.search(query, gaps, collector));
    }

    /// Returns row-major `points`, once they are known to suit this tree and to have any given `rank`.
    fn checked<'a, T: Ordered>(
        &self,
        operation: &'static str,
        points: &'a ArrayRef<T>,
        rank: Option<usize>,
    ) -> Result<CowArray<'a, f64>> {
        let shape = points.shape();
        if let Some(rank) = rank.filter(|&rank| rank != shape.len()) {
            return Err(Error::rank(
                operation,
                shape,
                if rank == 1 {
                    "one point, as a vector"
                } else {
                    "a matrix with a point in each row"
                },
            ));
        }
        if shape.last() != Some(&self.dimension) {
            let message = format_args!(
                "a point has {} coordinates, but the shape is {shape:?}",
                self.dimension
            );
            return Err(Error::shapes(operation, shape, &[self.dimension], message));
        }
        let points = packed::<T, f64>(operation, points)?;
        if let Some((place, x)) =
            elements(&points).iter().enumerate().find(|(_, x)| !(-LARGEST..=LARGEST).contains(*x))
        {
            return Err(Error::invalid(
                operation,
                format_args!(
                    "point {} has the coordinate {x:e}, which is not within ±{LARGEST:e}",
                    place / self.dimension
                ),
            ));
        }
        Ok(points)
    }
}

fn sort(found: &mut [(f64, i64)]) {
    // The bits of a float that is not negative are in its order.
    found.sort_unstable_by_key(|&(squared, id)| (squared.to_bits(), id));
}
