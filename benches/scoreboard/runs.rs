//! Our side of each case must run.

use scoreboard::{Case, Inputs};

#[test]
fn each_case_runs_and_gives_finite_results() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let cases: Vec<_> =
        Case::all().filter(|case| !["extra", "python"].contains(&case.group())).collect();
    assert_eq!(cases.len(), 88);
    for case in cases {
        let trial = scoreboard::nd4rs(case.operation, Inputs::new(&case, folder.path())?);
        let results = trial.expect(case.id).results()?;
        let is_finite = |array: &nd4rs::AnyArray| array.cast::<f32>().iter().all(|x| x.is_finite());
        assert!(!results.is_empty() && results.iter().all(is_finite), "{}", case.id);
    }
    Ok(())
}
