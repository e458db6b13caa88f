#![no_main]

use nd_index::{Array, Selector};

libfuzzer_sys::fuzz_target!(|text: &str| {
    // Three long lists would rightly select more than the memory cap.
    if let Some(selectors) = Selector::parse_list(text).ok().filter(|_| text.len() < 1000) {
        let part = Array::<u8>::ones([3, 4, 5]).select(&selectors);
        assert!(part.iter().all(|part| part.iter().all(|&x| x == 1)));
    }
});
