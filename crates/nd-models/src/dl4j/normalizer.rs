//! A network's normalizers, as `normalizer.bin` has them.

use std::collections::BTreeMap;

use nd_index::{DType, ErrorKind, Result};
use nd_io::Archive;
use nd_nn::{Network, Normalizer};
use nd_tensor::Tensor;

use super::load::{NORMALIZER, Origin};
use super::refuse;

/// DL4J raises a smaller standard deviation, or range, to this.
const LEAST_EXTENT: f64 = 1e-5;

/// Returns the names of the inputs, and those of the outputs.
fn sides(network: &Network) -> [Vec<&String>; 2] {
    [
        network.inputs.iter().map(|input| &input.name).collect(),
        network.outputs.iter().map(|output| &network.nodes[output.node].name).collect(),
    ]
}

pub(super) fn read(bytes: &[u8], network: &Network) -> Result<BTreeMap<String, Normalizer>> {
    // That of 0.7 is a Java object, and a custom one is a Java class's own matter.
    let archive = match nd_io::nd4j::normalizer::read(bytes) {
        Err(error) if bytes.starts_with(b"\xac\xed") || error.kind() == &ErrorKind::DType => {
            return Ok(BTreeMap::new());
        }
        archive => archive?,
    };
    let mut all = BTreeMap::new();
    for (prefix, names) in ["", "label_"].into_iter().zip(sides(network)) {
        for (number, name) in names.into_iter().enumerate() {
            all.extend(read_one(&archive, prefix, number)?.map(|normalizer| {
                (name.clone(), Normalizer { channels: network.channels, ..normalizer })
            }));
        }
    }
    Ok(all)
}

/// Tells whether the network's file has a normalizer that only Java can apply.
pub fn has_unread_normalizer(network: &Network) -> bool {
    let origin = network.origin.as_ref().and_then(|origin| origin.downcast_ref::<Origin>());
    let has_member = |origin: &Origin| {
        [NORMALIZER, "preprocessor.bin"].iter().any(|name| origin.members.contains_key(*name))
    };
    origin.is_some_and(has_member) && network.normalizers.is_empty()
}

fn read_one(archive: &Archive, prefix: &str, number: usize) -> Result<Option<Normalizer>> {
    let find = |names: &[String]| {
        let found = names.iter().find_map(|name| archive.get(name).ok());
        found.map(|array| Tensor::from(array.clone()).to_dtype(DType::F64)).transpose()
    };
    let statistic = |name: &str| {
        let names = [format!("{prefix}{name}_{number}"), format!("{prefix}{name}")];
        find(&names[..if number == 0 { 2 } else { 1 }])?.map(|values| values.ravel()).transpose()
    };
    let target = |name: &str| {
        let found =
            find(&[format!("{prefix}{name}_{number}"), format!("{prefix}{name}"), name.into()])?;
        found.ok_or_else(|| refuse(format_args!("it has no {name}")))?.item::<f64>()
    };
    let normalizer = if let Some((mean, std)) = statistic("mean")?.zip(statistic("std")?) {
        Normalizer::new(mean, std.maximum(LEAST_EXTENT)?, 0.0, 1.0)
    } else if let Some((least, greatest)) = statistic("min")?.zip(statistic("max")?) {
        let extent = greatest.try_sub(&least)?.maximum(LEAST_EXTENT)?;
        Normalizer::new(least, extent, target("target_min")?, target("target_max")?)
    } else if let Some(brightest) = statistic("max_pixel")? {
        Normalizer::new(
            Tensor::scalar(0, DType::F64)?,
            brightest.reshape([])?,
            target("target_min")?,
            target("target_max")?,
        )
    } else {
        return Ok(None);
    };
    normalizer.map(Some)
}

/// Any normalizer to the range from 0 to 1 is written as one that standardizes, which computes the same.
pub(super) fn write(network: &Network) -> Result<Option<Vec<u8>>> {
    let Some(first) = network.normalizers.values().next() else { return Ok(None) };
    let [inputs, labels] = sides(network).map(|names| {
        Vec::from_iter(names.into_iter().filter_map(|name| network.normalizers.get(name)))
    });
    let is_multi = network.inputs.len() > 1 || network.outputs.len() > 1;
    let is_pixels = first.origin.rank() == 0;
    let is_alike = |other: &Normalizer| {
        (other.low, other.high, other.origin.rank()) == (first.low, first.high, first.origin.rank())
    };
    if inputs.len() < network.inputs.len()
        || ![0, network.outputs.len()].contains(&labels.len())
        || !network.normalizers.values().all(is_alike)
        || is_pixels && (is_multi || !labels.is_empty())
    {
        return Err(refuse(
            "DL4J needs normalizers of one kind and range, for all inputs, and for all outputs or none",
        ));
    }
    let standardizes = (first.low, first.high) == (0.0, 1.0);
    let kind = match (is_pixels, standardizes) {
        (true, _) => "IMAGE_MIN_MAX",
        (_, true) => "STANDARDIZE",
        (_, false) => "MIN_MAX",
    };
    let kind = if is_multi { format!("MULTI_{kind}") } else { kind.into() };
    let text = |text: &str| [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat();
    let mut bytes = [text("NORMALIZER"), 1_i32.to_be_bytes().into(), text(&kind)].concat();
    let range = [first.low, first.high].map(f64::to_be_bytes).concat();
    if is_pixels {
        return Ok(Some([bytes, range, first.extent.item::<f64>()?.to_be_bytes().into()].concat()));
    }
    bytes.push((!labels.is_empty()).into());
    if is_multi {
        bytes.extend(
            [inputs.len() as i32, if labels.is_empty() { -1 } else { labels.len() as i32 }]
                .map(i32::to_be_bytes)
                .concat(),
        );
    }
    if !standardizes {
        bytes.extend(range);
    }
    for Normalizer { origin, extent, .. } in inputs.into_iter().chain(labels) {
        for values in
            [origin.clone(), if standardizes { extent.clone() } else { origin.try_add(extent)? }]
        {
            nd_io::nd4j::write(&mut bytes, values.expand_dims(0)?)?;
        }
    }
    Ok(Some(bytes))
}
