//! The cases under criterion, for everyday tuning: `cargo bench -p scoreboard -F criterion -- 'E3/'`.

use std::path::Path;
use std::time::Duration;

use criterion::Criterion;
use scoreboard::{Case, Inputs, MODELS};

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    let models = Path::new(MODELS);
    let can_run = |case: &Case| {
        let has_model = case.model().is_none_or(|name| models.join(name).exists());
        case.group() != "python" && !case.is_paused && has_model
    };
    for case in Case::all().filter(can_run) {
        // The inputs are made only if the filter picks the case.
        let mut trial = None;
        criterion.bench_function(&format!("{}/{}", case.id, case.operation), |bencher| {
            let inputs = || Inputs::new(&case, folder.path(), models).unwrap();
            let trial =
                trial.get_or_insert_with(|| scoreboard::nd4rs(case.operation, inputs()).unwrap());
            let trial = trial.as_mut().expect("the case needs the `faer` feature");
            bencher.iter_custom(|count| trial.time(count).unwrap());
        });
    }
    criterion.final_summary();
}
