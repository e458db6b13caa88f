//! Our side of each case must run.

use nd4rs::models::onnx;
use nd4rs::nn::{Dense, Network};
use nd4rs::{AnyArray, Rng};
use scoreboard::{Case, Inputs};

/// Python makes the models, so only this one has a stand-in here.
const MODEL: &str = "dense.onnx";

#[test]
fn each_case_runs_and_gives_finite_results() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    let network = Network::sequential([64]).layer(Dense::new(10)).build(&mut Rng::new(1))?;
    onnx::save(folder.join(MODEL), &network)?;
    let can_run = |case: &Case| {
        !["extra", "python"].contains(&case.group())
            && case.model().is_none_or(|name| name == MODEL)
    };
    let cases: Vec<_> = Case::all().filter(can_run).collect();
    assert_eq!(cases.len(), 96);
    for case in cases {
        let trial = scoreboard::nd4rs(case.operation, Inputs::new(&case, folder, folder)?)?;
        let results = trial.expect(case.id).results()?;
        let is_sound = |x: f32| x.is_finite() || (case.operation == "ln" && x == f32::NEG_INFINITY);
        let is_finite = |array: &AnyArray| array.cast::<f32>().iter().all(|&x| is_sound(x));
        assert!(!results.is_empty() && results.iter().all(is_finite), "{}", case.id);
    }
    Ok(())
}

#[test]
fn cases_are_picked_by_id_group_or_letter() {
    let ids = |names| {
        Case::named(names).map(|cases| Vec::from_iter(cases.iter().map(|case| case.id)).join(" "))
    };
    assert_eq!(ids(&["T", "E1", "fused"]).unwrap(), "E1 G1 G2 G3 G4 T1 T2 T3 T4");
    assert_eq!(
        ids(&["N", "N7"]).unwrap_err().to_string(),
        r#"there is no case or group "N7"; benches/scoreboard/cases.txt lists them"#
    );
}
