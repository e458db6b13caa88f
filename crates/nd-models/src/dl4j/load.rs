//! From a zip to a network.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use nd_index::{DType, Error, Result};
use nd_io::nd4j::members::Members;
use nd_nn::anatomy::{Descent, Order};
use nd_nn::{Network, Normalizer, UpdaterState};
use nd_tensor::Tensor;
use serde_json::Value;

use super::blueprint::{Blueprint, Vertex};
use super::config::Config;
use super::import::{self, Part, Site};
use super::layout::{self, Placed};
use super::upgrade::Era;
use super::{KernelLayout, Options, normalizer, refuse};

pub(super) const CONFIGURATION: &str = "configuration.json";
pub(super) const COEFFICIENTS: &str = "coefficients.bin";
pub(super) const UPDATER_STATE: &str = "updaterState.bin";
/// Where the state goes if DL4J would fail to open a zip that has one.
pub(super) const OUR_UPDATER_STATE: &str = "nd4rs.updaterState.bin";
pub(super) const NORMALIZER: &str = "normalizer.bin";
/// The key of the configuration under which we keep what DL4J has no word for. It ignores unknown keys.
pub(super) const OURS: &str = "nd4rs";
/// The most bytes of configuration. A network of a thousand layers has about 3 MiB.
const MOST_CONFIGURATION: u64 = 32 << 20;

/// What a network that was made in DL4J keeps of its file, to be written back.
#[derive(Debug)]
pub(super) struct Origin {
    pub(super) options: Options,
    pub(super) is_graph: bool,
    pub(super) settings: Value,
    /// The members that are not understood, or not in full.
    pub(super) members: BTreeMap<String, Vec<u8>>,
    /// Those that `members` has.
    pub(super) normalizers: BTreeMap<String, Normalizer>,
}

/// Returns the members by their names. A zip that was packed again may have them in a folder.
fn unpack(bytes: &[u8], options: &Options) -> Result<BTreeMap<String, Vec<u8>>> {
    let mut zip = Members::open(bytes, options.decompression_limit)?;
    let names = zip.names()?;
    let folder = |name: &&String| {
        name.strip_suffix(CONFIGURATION).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
    };
    let found = Vec::from_iter(names.iter().filter(folder));
    let [found] = found[..] else {
        return Err(refuse(format_args!(
            "a model's zip has one {CONFIGURATION}, and this has {}",
            found.len()
        )));
    };
    let folder = &found[..found.len() - CONFIGURATION.len()];
    let mut members = BTreeMap::new();
    for name in names.iter().filter(|name| !name.ends_with('/') && !name.starts_with("__MACOSX/")) {
        let Some(own) = name.strip_prefix(folder) else { continue };
        members.insert(
            own.into(),
            zip.read(name, if own == CONFIGURATION { MOST_CONFIGURATION } else { u64::MAX })?,
        );
    }
    Ok(members)
}

fn vector(bytes: Option<&Vec<u8>>, name: &str) -> Result<Option<Tensor>> {
    let read = |bytes: &Vec<u8>| {
        let array = Tensor::from(nd_io::nd4j::read(&bytes[..])?);
        if array.dtype().is_float() {
            array.ravel()
        } else {
            Err(Error::dtype("dl4j", array.dtype()))
        }
    };
    bytes
        .filter(|bytes| !bytes.is_empty())
        .map(read)
        .transpose()
        .map_err(|error| error.context(name))
}

pub(super) fn read(bytes: &[u8], options: &Options) -> Result<Network> {
    let mut members = unpack(bytes, options)?;
    let text = members.remove(CONFIGURATION).unwrap_or_default();
    let (mut blueprint, era) =
        Blueprint::parse(String::from_utf8_lossy(&text).trim_start_matches('\u{feff}'))?;
    let ours = blueprint
        .settings
        .as_object_mut()
        .and_then(|settings| settings.remove(OURS))
        .unwrap_or_default();
    let ours = Config(&ours);
    let settings = Config(&blueprint.settings);

    let mut options = options.clone();
    if !ours.0.is_null() {
        options.kernel_layout = Some(KernelLayout::Milestone);
    } else if era < Era::Current {
        options.kernel_layout = Some(KernelLayout::Beta);
        options.has_old_depthwise = settings.get("legacyBatchScaledL2").is_none();
    }
    let parts = parts(&blueprint, &options)?;
    let slots = placed(&blueprint, &parts);
    let flat = vector(members.remove(COEFFICIENTS).as_ref(), COEFFICIENTS)?;
    let flat = flat.map_or_else(|| Tensor::zeros([0], declared_dtype(settings)), Ok)?;

    let first_conf =
        blueprint.vertices.iter().find_map(|vertex| Config(&vertex.config).get("layerConf"));
    let first_conf = first_conf.unwrap_or(Config(&Value::Null));
    let count = |key| Tensor::scalar(settings.count(key).unwrap_or(0), DType::F64);
    let is_truncated = settings.text("backpropType") == Some("TruncatedBPTT");
    let mut network = Network {
        inputs: Vec::new(),
        nodes: Vec::new(),
        outputs: Vec::new(),
        dtype: flat.dtype(),
        channels: ours.channels("channels"),
        parameters: layout::read_parameters(&slots, flat)?,
        normalizers: BTreeMap::new(),
        updater_state: UpdaterState {
            steps: count("iterationCount")?,
            epochs: count("epochCount")?,
            moments: BTreeMap::new(),
        },
        descent: Descent {
            order: order(era, settings, ours),
            sums: !first_conf.flag("miniBatch", true),
            obstacle: None,
        },
        seed: first_conf.0["seed"].as_i64().unwrap_or(0) as u64,
        truncation: is_truncated.then(|| settings.count("tbpttFwdLength")).transpose()?,
        origin: None,
    };
    super::assemble::join(&mut network, &blueprint, parts, ours, &options)?;

    let own_state = members.remove(OUR_UPDATER_STATE);
    let state = vector(members.get(UPDATER_STATE).or(own_state.as_ref()), UPDATER_STATE)?;
    let age = |name: &str| {
        ours.get("ages").and_then(|ages| ages.count(name).ok()).unwrap_or(network.steps())
    };
    match layout::read_moments(&slots, state, era > Era::SeparateStates, network.dtype, age) {
        Ok(moments) => network.updater_state.moments = moments,
        Err(error) => obstruct(&mut network, cause(&error)),
    }
    if network
        .truncation
        .is_some_and(|steps| settings.count("tbpttBackLength").is_ok_and(|back| back < steps))
    {
        obstruct(&mut network, "its tbpttBackLength is below its tbpttFwdLength");
    }
    if let Some(text) = ours.text("obstacle") {
        network.descent.obstacle = Some(text.into());
    }
    if network.descent.obstacle.is_none() {
        members.remove(UPDATER_STATE);
    }
    if let Some(bytes) = members.get(NORMALIZER) {
        network.normalizers =
            normalizer::read(bytes, &network).map_err(|error| error.context(NORMALIZER))?;
    }
    if ours.get("inputs").is_none() {
        let Blueprint { is_graph, settings, .. } = blueprint;
        network.origin = Some(Arc::new(Origin {
            options,
            is_graph,
            settings,
            members,
            normalizers: network.normalizers.clone(),
        }));
    }
    Ok(network)
}

/// Returns what `error` says after the name of its operation.
pub(super) fn cause(error: &Error) -> String {
    let text = error.to_string();
    text.strip_prefix(&format!("{}: ", error.operation())).unwrap_or(&text).into()
}

pub(super) fn obstruct(network: &mut Network, why: impl std::fmt::Display) {
    network.descent.obstacle.get_or_insert_with(|| why.to_string());
}

pub(super) const DTYPES: [(&str, DType); 4] = [
    ("FLOAT", DType::F32),
    ("DOUBLE", DType::F64),
    ("HALF", DType::F16),
    ("BFLOAT16", DType::BF16),
];

/// It counts only where there are no coefficients.
fn declared_dtype(settings: Config<'_>) -> DType {
    DTYPES
        .iter()
        .find(|(name, _)| settings.text("dataType") == Some(name))
        .map_or(DType::F32, |&(_, dtype)| dtype)
}

fn order(era: Era, settings: Config<'_>, ours: Config<'_>) -> Order {
    match era {
        Era::Current => {
            let named = |order: &Order| ours.text("order") == Some(&format!("{order:?}"));
            [Order::PenaltiesLast, Order::DivisionLast]
                .into_iter()
                .find(named)
                .unwrap_or(Order::Current)
        }
        _ if settings.flag("legacyBatchScaledL2", true) => Order::DivisionLast,
        _ => Order::PenaltiesLast,
    }
}

/// Returns what each vertex does. The error lists all that cannot be read, each cause once.
pub(super) fn parts(blueprint: &Blueprint, options: &Options) -> Result<Vec<Part>> {
    let taken =
        HashSet::<&String>::from_iter(blueprint.vertices.iter().flat_map(|vertex| &vertex.sources));
    let mut parts = Vec::new();
    let mut causes = HashSet::new();
    let mut failures = Vec::new();
    for Vertex { name, config, .. } in &blueprint.vertices {
        match import::vertex(
            Config(config),
            Site { options, is_last: !taken.contains(name), is_handed_mask: false },
        ) {
            Ok(part) => parts.push(part),
            Err(error) if causes.insert(error.to_string()) => {
                failures.push(format!("layer {name:?}: {}", cause(&error)))
            }
            Err(_) => {}
        }
    }
    if failures.is_empty() { Ok(parts) } else { Err(refuse(failures.join("; "))) }
}

/// Lists all parameters, in the file's order.
pub(super) fn placed<'a>(blueprint: &'a Blueprint, parts: &[Part]) -> Vec<Placed<'a>> {
    let mut all = Vec::new();
    for (vertex, part) in blueprint.vertices.iter().zip(parts) {
        let Some(layer) = Config(&vertex.config).layer() else { continue };
        all.extend(
            part.slots.iter().map(|slot| Placed { slot: slot.clone().within(&vertex.name), layer }),
        );
    }
    all
}
