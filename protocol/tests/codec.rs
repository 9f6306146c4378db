//! The codec, on the values that it carries.

use allocation_counter::measure;
use proptest::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use jarvig_codec::*;
use jarvig_protocol::components::registry;
use jarvig_protocol::terrain::Heights;
use jarvig_protocol::wire::QueryResult;
use jarvig_protocol::{
    Asset, AssetContent, Command, OrderKey, PropertyValue, TextureBinding, TypeRegistry, builtin,
    limits,
};

type Sample = (
    (bool, u8, u16, u32, u64, u128, usize),
    (i8, i16, i32, i64, i128),
    (Option<String>, Vec<Result<[u8; 3], u64>>),
);

proptest! {
    #[test]
    fn what_bincode_writes_reads_back_and_no_part_of_it_does(sample: Sample, shift in 0..64) {
        let value = (sample.0.4 >> shift, sample.1.3 >> shift, sample.0.4 as f64, sample);
        let bytes = encode(&value);
        prop_assert_eq!(decode(&bytes), Ok(value));
        let cut = decode::<(u64, i64, f64, Sample)>(&bytes[..bytes.len() - 1]);
        prop_assert_eq!(cut, Err(WireError::Garbled("it ends early".into())));
    }
}

#[test]
fn a_large_value_comes_through_both_passes() {
    let value = vec![registry().clone(); 400];
    let bytes = encode(&value);
    assert!(bytes.len() > 1 << 20);
    assert_eq!(decode::<Vec<TypeRegistry>>(&bytes), Ok(value));
}

#[test]
fn a_false_length_is_refused_before_anything_is_allocated() {
    let bytes = encode(&u64::MAX);
    let early = WireError::Garbled("it ends early".into());
    assert_eq!(decode::<String>(&bytes), Err(early.clone()));
    assert_eq!(decode::<Vec<u64>>(&bytes), Err(early));
}

#[test]
fn tiny_values_may_not_grow_past_the_limit() {
    let gaps = limits::DECODED_BYTES / size_of::<Option<jarvig_protocol::AssetUuid>>() + 1;
    let mut bytes = encode(&(7u8, gaps));
    bytes.resize(bytes.len() + gaps, 0);
    let error = decode::<PropertyValue>(&bytes).unwrap_err().to_string();
    assert!(error.contains("limit of 384 MiB"), "{error}");
}

#[track_caller]
fn assert_is_counted_in_full<T: Clone + Serialize + DeserializeOwned>(one: T) {
    let (bytes, mut kept) = (encode(&vec![one; 100]), None);
    let read = |limit| decode_within::<Vec<T>>(&mut &bytes[..], limit);
    let held = measure(|| kept = read(usize::MAX).ok()).bytes_current as usize;
    assert!(read(held - 1).is_err(), "{held} bytes came through");
    assert!(read(3 * held).is_ok(), "{held} bytes count as far more");
}

#[test]
fn boxes_and_tiles_count_against_the_limit() {
    assert_is_counted_in_full(Command::Load(Box::default()));
    assert_is_counted_in_full(QueryResult::Content(Box::default()));
    let asset = Box::new(Asset {
        uuid: builtin::CUBE,
        name: String::new(),
        folder: String::new(),
        source: None,
        content: AssetContent::Material(Vec::new()),
    });
    assert_is_counted_in_full(Command::CreateAsset(asset.clone()));
    assert_is_counted_in_full(Command::ReplaceAsset(asset.clone()));
    let (old, new) = (asset.clone(), asset);
    assert_is_counted_in_full(Command::ReviseAsset { old, new });
    let binding = TextureBinding::new(builtin::CUBE);
    assert_is_counted_in_full(PropertyValue::Texture(Some(binding.into())));
    let [low, high] = [1, 2].map(OrderKey::last);
    assert_is_counted_in_full(OrderKey::between(Some(&low), &high, 3));
    for reach in [0, 20, 200] {
        assert_is_counted_in_full(Heights::from_fn(reach, |_, _| 1.0));
    }
}

#[test]
fn the_most_commands_that_a_request_may_hold_fit_the_limit() {
    assert!(limits::STEP_ENTITIES * size_of::<Command>() < limits::DECODED_BYTES);
}
