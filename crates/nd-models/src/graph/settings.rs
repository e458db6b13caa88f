//! Telling weights from settings, such as the scales of a resizing. A setting decides a shape, so it must be known
//! while a model is traced.

/// How elements pass through an operation.
pub(crate) struct Flow<'g> {
    /// The operands whose elements reach the results.
    pub(crate) sources: &'g [usize],
    pub(crate) results: &'g [usize],
}

/// Marks the `starts`, and all that the `steps` lead to from them.
fn reach(steps: &[Vec<usize>], starts: &[usize]) -> Vec<bool> {
    let mut is_reached = vec![false; steps.len()];
    let mut waiting = starts.to_vec();
    while let Some(index) = waiting.pop() {
        if !std::mem::replace(&mut is_reached[index], true) {
            waiting.extend(&steps[index]);
        }
    }
    is_reached
}

/// Marks, among `count` variables, those that the `read` ones are computed from. Whatever depends on the `inputs` is
/// not known beforehand in any case, so the weights that lead to it stay weights.
pub(crate) fn find(
    count: usize,
    flows: &[Flow<'_>],
    inputs: &[usize],
    read: &[usize],
) -> Vec<bool> {
    // An operation stands between its operands and its results, numbered after the variables.
    let mut forwards = vec![Vec::new(); count + flows.len()];
    let mut backwards = forwards.clone();
    for (index, flow) in (count..).zip(flows) {
        let ins = flow.sources.iter().map(|&operand| (operand, index));
        let outs = flow.results.iter().map(|&result| (index, result));
        for (from, to) in ins.chain(outs) {
            forwards[from].push(to);
            backwards[to].push(from);
        }
    }
    let varies = reach(&forwards, inputs);
    reach(&backwards, &Vec::from_iter(read.iter().copied().filter(|&index| !varies[index])))
}
