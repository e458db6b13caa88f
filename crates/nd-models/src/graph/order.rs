//! Putting operations in an order to run.

use std::collections::BTreeSet;

use nd_index::Result;

use super::{Operation, Variable, refusal};

/// Puts each operation after those that it needs, and otherwise keeps the file's order.
pub(super) fn in_order(
    operations: Vec<Operation>,
    variables: &[Variable],
) -> Result<Vec<Operation>> {
    let mut users = vec![Vec::new(); variables.len()];
    let mut awaited = vec![0_usize; operations.len()];
    for (index, operation) in operations.iter().enumerate() {
        for &operand in &operation.operands {
            if variables[operand].source.is_computed() {
                users[operand].push(index);
                awaited[index] += 1;
            }
        }
    }
    let mut ready = BTreeSet::from_iter((0..operations.len()).filter(|&index| awaited[index] == 0));
    let mut waiting = Vec::from_iter(operations.into_iter().map(Some));
    let mut is_known =
        Vec::from_iter(variables.iter().map(|variable| !variable.source.is_computed()));
    let mut ordered = Vec::new();
    while let Some(operation) = ready.pop_first().and_then(|index| waiting[index].take()) {
        for &result in &operation.results {
            is_known[result] = true;
            for &user in &users[result] {
                awaited[user] -= 1;
                if awaited[user] == 0 {
                    ready.insert(user);
                }
            }
        }
        ordered.push(operation);
    }
    match is_known.iter().position(|known| !known) {
        Some(index) => Err(refusal(format_args!(
            "variable {:?} depends on a cycle, or on a result that no operation gives",
            variables[index].name
        ))),
        None => Ok(ordered),
    }
}
