//! Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3".

const MULTIPLIERS: [u64; 2] = [0xD251_1F53, 0xCD9E_8D57];
const KEY_STEPS: [u32; 2] = [0x9E37_79B9, 0xBB67_AE85];
const ROUNDS: u32 = 10;

/// Returns the 128 random bits that belong to `counter` under `key`.
#[inline(always)]
pub(crate) fn philox(counter: [u32; 4], key: [u32; 2]) -> [u32; 4] {
    // Each word sits in the low half of 64 bits, where a vector multiply wants it.
    let [mut a, mut b, mut c, mut d] =
        [counter[0].into(), counter[1].into(), counter[2].into(), counter[3].into()];
    for round in 0..ROUNDS {
        let key = |i: usize| u64::from(key[i].wrapping_add(KEY_STEPS[i].wrapping_mul(round)));
        let low = |word: u64| word & u64::from(u32::MAX);
        let (first, second) = (low(a) * MULTIPLIERS[0], low(c) * MULTIPLIERS[1]);
        [a, b, c, d] = [second >> 32 ^ b ^ key(0), second, first >> 32 ^ d ^ key(1), first];
    }
    [a as u32, b as u32, c as u32, d as u32]
}

#[test]
fn matches_the_vectors_published_with_random123() {
    assert_eq!(philox([0; 4], [0; 2]), [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]);
    assert_eq!(philox([!0; 4], [!0; 2]), [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd]);
    let pi = philox([0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344], [0xa4093822, 0x299f31d0]);
    assert_eq!(pi, [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1]);
}
