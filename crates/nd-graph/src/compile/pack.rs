//! Packing a matrix once for all the products that it is the right operand of.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use nd_index::Result;
use nd_tensor::Tensor;
use nd_tensor::op::{Op, Product, Signature};

use super::constants::Constant;
use super::graph::{Graph, Id, Step, Work};

/// With fewer rows on the left, most of each tile would be empty.
const PACKED_ROWS: usize = 4;
/// A product by fewer elements or columns than these reads them as well where they lie.
const PACKED_ELEMENTS: usize = 1 << 10;
const PACKED_COLUMNS: usize = 8;
/// A matrix that changes from call to call repays a step of its own if so many products take it.
const PACKED_USES: usize = 4;

/// Returns the right operand of a product that would gain by its panels, and the operation that makes those.
fn packable(step: &Step, signatures: &[Signature]) -> Option<(Id, Op)> {
    let (Work::Single(Op::Product(Product::Matmul)), &[left, right]) =
        (&step.work, &step.operands[..])
    else {
        return None;
    };
    let &[depth, cols] = &signatures[right].shape[..] else { return None };
    let repays = cols >= PACKED_COLUMNS
        && depth * cols >= PACKED_ELEMENTS
        && signatures[left].size() / depth >= PACKED_ROWS;
    let packing = Product::packing(signatures[right].dtype).filter(|_| repays)?;
    Some((right, Op::Product(packing)))
}

/// Has products take panels. It returns those of the `constants`, which are new inputs.
pub(super) fn pack(
    graph: &mut Graph,
    constants: &HashMap<Id, &Arc<Constant>>,
) -> Result<Vec<Tensor>> {
    let mut uses = HashMap::<Id, usize>::new();
    for (right, _) in graph.steps.iter().filter_map(|step| packable(step, &graph.signatures)) {
        *uses.entry(right).or_default() += 1;
    }
    let mut packed = HashMap::new();
    let mut values = Vec::new();
    for mut step in std::mem::take(&mut graph.steps) {
        let repays =
            |(right, _): &(Id, Op)| constants.contains_key(right) || uses[right] >= PACKED_USES;
        if let Some((right, packing)) = packable(&step, &graph.signatures).filter(repays) {
            if let Entry::Vacant(slot) = packed.entry(right) {
                slot.insert(match constants.get(&right) {
                    Some(constant) => {
                        let panels = constant.panels(&packing)?;
                        let id = graph.value(Signature::of(&panels));
                        graph.inputs.push(id);
                        values.push(panels);
                        id
                    }
                    None => add_packing(graph, packing, right, &step)?,
                });
            }
            let cols = graph.signatures[right].shape[1];
            step.work = Work::Single(Op::Product(Product::Packed { cols }));
            step.operands[1] = packed[&right];
        }
        graph.steps.push(step);
    }
    Ok(values)
}

/// Adds a step that packs `matrix` for `product`, and returns its result.
fn add_packing(graph: &mut Graph, packing: Op, matrix: Id, product: &Step) -> Result<Id> {
    let outcome = packing.outcomes(&graph.signatures[matrix..=matrix])?.remove(0);
    let shape = outcome.shape.expect("it does not depend on the values");
    let id = graph.value(Signature { dtype: outcome.dtype, shape });
    let work = Work::Single(packing);
    graph.steps.push(Step { work, operands: vec![matrix], results: vec![id], site: product.site });
    Ok(id)
}
