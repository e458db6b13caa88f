//! One balanced tree. Each node halves its points along the axis on which they spread most.

use std::ops::{Range, RangeInclusive};

use nd_index::{Result, scratch};

use super::found::Collector;

const NAME: &str = "KdTree";
/// The most points in a leaf.
pub(super) const LEAF: usize = 24;
/// Stands for the id of a point that has been removed.
const GONE: i64 = -1;

/// Row-major points, and their ids.
#[derive(Default)]
pub(super) struct Points {
    pub(super) coordinates: Vec<f64>,
    pub(super) ids: Vec<i64>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Node {
    axis: usize,
    /// The greatest coordinate in the first half, and the least in the second.
    edges: [f64; 2],
    /// How many points below it have not been removed.
    len: usize,
}

#[derive(Clone, Debug)]
pub(super) struct Tree {
    dimension: usize,
    /// The children of node `i` are `2i` and `2i + 1`, and the root is 1. Those past the end are leaves.
    nodes: Vec<Node>,
    /// The least and greatest coordinate on each axis.
    bounds: Vec<[f64; 2]>,
    /// The points of each leaf lie together, an axis at a time, so that their distances vectorise.
    coordinates: Vec<f64>,
    ids: Vec<i64>,
    id_range: RangeInclusive<i64>,
    /// Each id and its place, in order. It is empty until a point is removed.
    places: Vec<(i64, usize)>,
    removed: usize,
}

fn halves(places: &Range<usize>) -> [Range<usize>; 2] {
    let middle = places.start + places.len() / 2;
    [places.start..middle, middle..places.end]
}

/// Sets `bounds` to those of the row-major `points` that `members` name.
fn measure(points: &[f64], members: &[(f64, usize)], bounds: &mut [[f64; 2]]) {
    bounds.fill([f64::INFINITY, f64::NEG_INFINITY]);
    let dimension = bounds.len();
    for (_, member) in members {
        for ([least, greatest], &x) in bounds.iter_mut().zip(&points[member * dimension..]) {
            *least = if x < *least { x } else { *least };
            *greatest = if x > *greatest { x } else { *greatest };
        }
    }
}

impl Tree {
    pub(super) fn new(dimension: usize, points: &[f64], ids: &[i64]) -> Result<Self> {
        let mut members = scratch::collect(NAME, (0..ids.len()).map(|member| (0.0, member)))?;
        let mut bounds = scratch::filled(NAME, dimension, [0.0; 2])?;
        let mut tree = Self {
            dimension,
            nodes: scratch::filled(
                NAME,
                ids.len().div_ceil(LEAF).next_power_of_two(),
                Node::default(),
            )?,
            bounds: Vec::new(),
            coordinates: scratch::with_room(NAME, points.len())?,
            ids: Vec::new(),
            id_range: ids.iter().copied().min().unwrap_or(0)
                ..=ids.iter().copied().max().unwrap_or(GONE),
            places: Vec::new(),
            removed: 0,
        };
        tree.divide(1, points, &mut members, &mut bounds);
        measure(points, &members, &mut bounds);
        tree.bounds = bounds;
        tree.ids = scratch::collect(NAME, members.iter().map(|&(_, member)| ids[member]))?;
        Ok(tree)
    }

    /// Builds a node and all below it. Each member is room for a coordinate, and the number of a point.
    fn divide(
        &mut self,
        node: usize,
        points: &[f64],
        members: &mut [(f64, usize)],
        bounds: &mut [[f64; 2]],
    ) {
        let dimension = self.dimension;
        if node >= self.nodes.len() {
            for axis in 0..dimension {
                self.coordinates
                    .extend(members.iter().map(|(_, member)| points[member * dimension + axis]));
            }
            return;
        }
        measure(points, members, bounds);
        let spread = |axis: &usize| bounds[*axis][1] - bounds[*axis][0];
        let axis = (0..dimension).max_by(|a, b| spread(a).total_cmp(&spread(b))).unwrap_or(0);
        members.iter_mut().for_each(|(key, member)| *key = points[*member * dimension + axis]);
        members.select_nth_unstable_by(members.len() / 2, |a, b| a.0.total_cmp(&b.0));
        let (first, second) = members.split_at_mut(members.len() / 2);
        let greatest =
            first.iter().fold(f64::NEG_INFINITY, |greatest, (key, _)| greatest.max(*key));
        self.nodes[node] =
            Node { axis, edges: [greatest, second[0].0], len: first.len() + second.len() };
        self.divide(2 * node, points, first, bounds);
        self.divide(2 * node + 1, points, second, bounds);
    }

    pub(super) fn len(&self) -> usize {
        self.ids.len() - self.removed
    }

    pub(super) fn may_hold(&self, id: i64) -> bool {
        self.id_range.contains(&id)
    }

    /// Adds its points to `points`.
    pub(super) fn list(&self, points: &mut Points) -> Result<()> {
        scratch::reserve(NAME, &mut points.ids, self.len())?;
        scratch::reserve(NAME, &mut points.coordinates, self.len() * self.dimension)?;
        self.list_below(1, 0..self.ids.len(), points);
        Ok(())
    }

    fn list_below(&self, node: usize, places: Range<usize>, points: &mut Points) {
        if node < self.nodes.len() {
            return halves(&places)
                .into_iter()
                .zip(2 * node..)
                .for_each(|(half, child)| self.list_below(child, half, points));
        }
        let leaf = &self.coordinates[places.start * self.dimension..places.end * self.dimension];
        for (number, &id) in
            self.ids[places.clone()].iter().enumerate().filter(|(_, id)| **id != GONE)
        {
            points.ids.push(id);
            points.coordinates.extend(leaf[number..].iter().step_by(places.len()));
        }
    }

    /// Removes a point, and tells whether it was there. The tree is built anew once half have gone.
    pub(super) fn remove(&mut self, id: i64) -> Result<bool> {
        if self.removed > self.len() {
            let mut points = Points::default();
            self.list(&mut points)?;
            *self = Self::new(self.dimension, &points.coordinates, &points.ids)?;
        }
        if self.places.is_empty() {
            self.places = scratch::collect(
                NAME,
                self.ids.iter().enumerate().map(|(place, &id)| (id, place)),
            )?;
            self.places.sort_unstable();
        }
        let Ok(entry) = self.places.binary_search_by_key(&id, |&(id, _)| id) else {
            return Ok(false);
        };
        let place = self.places[entry].1;
        if std::mem::replace(&mut self.ids[place], GONE) == GONE {
            return Ok(false);
        }
        self.removed += 1;
        let mut node = 1;
        let mut places = 0..self.ids.len();
        while node < self.nodes.len() {
            self.nodes[node].len -= 1;
            let [first, second] = halves(&places);
            node = 2 * node + usize::from(second.contains(&place));
            places = if second.contains(&place) { second } else { first };
        }
        Ok(true)
    }

    /// Offers each point that may be wanted. `gaps` is room for a number on each axis.
    pub(super) fn search(&self, query: &[f64], gaps: &mut [f64], collector: &mut impl Collector) {
        for ((gap, x), [least, greatest]) in gaps.iter_mut().zip(query).zip(&self.bounds) {
            *gap = (least - x).max(x - greatest).max(0.0).powi(2);
        }
        let floor = gaps.iter().sum();
        self.search_below(1, 0..self.ids.len(), floor, query, gaps, collector);
    }

    /// `gaps` has the squared distance from the query to the node's box on each axis, and `floor` their sum.
    fn search_below(
        &self,
        node: usize,
        places: Range<usize>,
        floor: f64,
        query: &[f64],
        gaps: &mut [f64],
        collector: &mut impl Collector,
    ) {
        if floor >= collector.limit() {
            return;
        }
        let Some(&Node { axis, edges, len }) = self.nodes.get(node) else {
            return self.scan(places, query, collector);
        };
        if len == 0 {
            return;
        }
        let beyond = [query[axis] - edges[0], edges[1] - query[axis]];
        let nearer = usize::from(beyond[1] < beyond[0]);
        let halves = halves(&places);
        let before = gaps[axis];
        for side in [nearer, 1 - nearer] {
            let gap = beyond[side].max(0.0).powi(2).max(before);
            gaps[axis] = gap;
            self.search_below(
                2 * node + side,
                halves[side].clone(),
                floor + (gap - before),
                query,
                gaps,
                collector,
            );
        }
        gaps[axis] = before;
    }

    #[inline]
    fn scan(&self, places: Range<usize>, query: &[f64], collector: &mut impl Collector) {
        let mut squares = [0.0; LEAF];
        let squares = &mut squares[..places.len()];
        let leaf = &self.coordinates[places.start * self.dimension..];
        for (axis, x) in query.iter().enumerate() {
            squares
                .iter_mut()
                .zip(&leaf[axis * places.len()..])
                .for_each(|(sum, y)| *sum += (x - y) * (x - y));
        }
        for (&squared, &id) in squares.iter().zip(&self.ids[places]) {
            if squared < collector.limit() && id != GONE {
                collector.offer(squared, id);
            }
        }
    }
}
