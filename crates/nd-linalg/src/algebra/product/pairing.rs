//! Choosing the order in which `einsum` contracts its terms, in time near to linear in their number.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use super::subscripts::Label;

/// The most terms that a term is tried with, for each of its labels.
const PARTNERS: usize = 16;

/// How much a contraction grows the problem, and then how much work it takes.
type Cost = (i128, usize);

/// The terms that are left. They are numbered in the order that they came.
pub(super) struct Pairing<'a> {
    output: &'a [Label],
    lengths: &'a BTreeMap<Label, usize>,
    /// The labels of each term, until it is used.
    terms: Vec<Option<Vec<Label>>>,
    holders: BTreeMap<Label, BTreeSet<usize>>,
    by_size: BTreeSet<(usize, usize)>,
    /// Pairs with a label in common, the later term first. Contracting others never changes their cost.
    candidates: BinaryHeap<Reverse<(Cost, [usize; 2])>>,
}

impl<'a> Pairing<'a> {
    pub(super) fn new(
        terms: impl Iterator<Item = Vec<Label>>,
        output: &'a [Label],
        lengths: &'a BTreeMap<Label, usize>,
    ) -> Self {
        let (holders, by_size, candidates) = Default::default();
        let mut pairing = Self { output, lengths, terms: Vec::new(), holders, by_size, candidates };
        terms.for_each(|labels| pairing.record(labels));
        (0..pairing.terms.len()).for_each(|term| pairing.offer(term));
        pairing
    }

    /// Adds the result of a contraction.
    pub(super) fn push(&mut self, labels: Vec<Label>) {
        self.record(labels);
        self.offer(self.terms.len() - 1);
    }

    /// Takes out the two terms whose product saves the most memory, and of those takes the least work.
    /// Terms with no label in common go last, smallest first.
    pub(super) fn pop(&mut self) -> Option<[usize; 2]> {
        let mut pairs = std::iter::from_fn(|| self.candidates.pop()).map(|Reverse((_, pair))| pair);
        let mut smallest = self.by_size.iter().map(|&(_, term)| term);
        let mut pair = pairs
            .find(|pair| pair.iter().all(|&term| self.terms[term].is_some()))
            .or_else(|| Some([smallest.next()?, smallest.next()?]))?;
        for term in pair {
            let labels = self.terms[term].take().expect("the term is unused");
            self.by_size.remove(&(self.size(&labels), term));
            for label in labels {
                self.holders.entry(label).or_default().remove(&term);
            }
        }
        pair.sort_unstable();
        Some(pair)
    }

    /// Tells whether the output, or a term that is left, has `label`.
    pub(super) fn needs(&self, label: &Label) -> bool {
        self.output.contains(label) || !self.holders[label].is_empty()
    }

    fn record(&mut self, labels: Vec<Label>) {
        let term = self.terms.len();
        labels.iter().for_each(|&label| _ = self.holders.entry(label).or_default().insert(term));
        self.by_size.insert((self.size(&labels), term));
        self.terms.push(Some(labels));
    }

    /// Pairs `term` with earlier ones.
    fn offer(&mut self, term: usize) {
        let partners = |label| self.holders[label].range(..term).rev().take(PARTNERS);
        let partners: BTreeSet<usize> =
            self.labels(term).iter().flat_map(partners).copied().collect();
        for partner in partners {
            self.candidates.push(Reverse((self.cost(partner, term), [term, partner])));
        }
    }

    fn labels(&self, term: usize) -> &[Label] {
        self.terms[term].as_deref().unwrap_or_default()
    }

    fn size<'l>(&self, labels: impl IntoIterator<Item = &'l Label>) -> usize {
        labels.into_iter().fold(1, |size, label| size.saturating_mul(self.lengths[label]))
    }

    fn cost(&self, first: usize, second: usize) -> Cost {
        let [a, b] = [first, second].map(|term| self.labels(term));
        let union = || a.iter().chain(b.iter().filter(|label| !a.contains(label)));
        let is_kept = |label: &&Label| {
            let own = usize::from(a.contains(label)) + usize::from(b.contains(label));
            self.output.contains(label) || self.holders[label].len() > own
        };
        let growth = self.size(union().filter(is_kept)) as i128
            - self.size(a) as i128
            - self.size(b) as i128;
        (growth, self.size(union()))
    }
}
