//! Draws by a key.

use nd_index::DType::*;
use nd_index::{Array, Result, array, f16};
use nd_random::Rng;
use nd_tensor::{KeyExt, Tensor, random};

#[test]
fn a_key_gives_the_draws_of_its_generator() -> Result<()> {
    let key = Rng::new(3).key();
    let rng = || Rng::from_key([0, 1, 2].map(|i| key.view::<u32>().unwrap()[i]));
    let rows = Array::arange(0, 12, 1)?.into_reshape([6, 2])?;
    let table = Tensor::from(rows.clone());
    let weights = array![0.0, 1.0, 2.0, 3.0, 0.0, 1.0];
    let mut shuffled = rows.clone();
    rng().shuffle(&mut shuffled, 0)?;
    let pairs: [(Tensor, Tensor); 15] = [
        (
            random::uniform(&key, [50], -1, 1, F16)?,
            rng().uniform([50], -f16::ONE, f16::ONE)?.into(),
        ),
        (
            random::normal(&key, [4, 2], array![0.0, 9.0], 2, F32)?,
            rng().normal([4, 2], array![0.0_f32, 9.0], 2.0)?.into(),
        ),
        (
            random::log_normal(&key, [9], 0, 1, F16)?,
            rng().log_normal([9], f16::ZERO, f16::ONE)?.into(),
        ),
        (random::exponential(&key, [9], 2, F64)?, rng().exponential([9], 2.0)?.into()),
        (random::gamma(&key, [9], 2, 3, F32)?, rng().gamma([9], 2.0_f32, 3.0)?.into()),
        (
            random::truncated_normal(&key, [9], 0, 1, -2, 2, F64)?,
            rng().truncated_normal([9], 0.0, 1.0, -2.0, 2.0)?.into(),
        ),
        (random::integers(&key, [9], -3.., I8)?, rng().integers([9], -3_i8..)?.into()),
        (random::integers(&key, [9], .., U64)?, rng().integers::<u64>([9], ..)?.into()),
        (random::bernoulli(&key, [9], 0.4)?, rng().bernoulli([9], 0.4)?.into()),
        (random::binomial(&key, [9], 20, 0.4)?, rng().binomial([9], 20, 0.4)?.into()),
        (random::poisson(&key, [9], 4)?, rng().poisson([9], 4.0)?.into()),
        (random::shuffle(&key, &table, 0)?, shuffled.into()),
        (random::choice(&key, &table, 9, 0)?, rng().choice(&rows, 9, 0)?.into()),
        (random::choice_distinct(&key, &table, 4, 0)?, rng().choice_distinct(&rows, 4, 0)?.into()),
        (
            random::choice_weighted(&key, &table, &weights.clone().into(), 9, 0)?,
            rng().choice_weighted(&rows, &weights, 9, 0)?.into(),
        ),
    ];
    pairs.iter().for_each(|(found, wanted)| assert_eq!(found, wanted));
    Ok(())
}

#[test]
fn keys_and_their_streams_all_differ() -> Result<()> {
    let mut rng = Rng::new(3);
    let first = rng.key();
    assert_eq!(first.stream(Tensor::from(Array::scalar(1_u8)))?, first.stream(1)?);
    let keys = [first.stream(0)?, first.stream(1)?, rng.key(), first.clone()];
    let draws =
        keys.iter().map(|key| random::uniform(key, [], 0, 1, F64)).collect::<Result<Vec<_>>>()?;
    assert_eq!(nd_tensor::stack(draws, 0)?.unique()?.len(), 4);
    assert!(first.stream(-1).is_err() && first.stream(0.5).is_err());
    assert!(random::integers(&first, [1], 0..300, U8).is_err());
    assert!(
        random::bernoulli(&keys[0].to_dtype(I64)?, [1], 0.5)
            .unwrap_err()
            .to_string()
            .contains("is not a key")
    );
    Ok(())
}
