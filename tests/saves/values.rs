//! Whatever serde can describe comes back exactly, and only as a type that it fits.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::CString;
use std::fmt::Debug;
use std::net::Ipv4Addr;
use std::time::Duration;

use coroutine_core::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::formats::{FORMATS, Format};

trait Data: Serialize + DeserializeOwned + Clone + Debug + Send + 'static {}
impl<T: Serialize + DeserializeOwned + Clone + Debug + Send + 'static> Data for T {}

/// Hands its value to the world when it is resumed.
#[derive(Serialize, Deserialize)]
struct Holder<T> {
    held: T,
}

impl<T: Data> Coroutine<Option<T>> for Holder<T> {
    type Output = ();

    fn resume(&mut self, world: &mut Option<T>, _: &mut Cx<Option<T>>) -> Step<Wait, ()> {
        *world = Some(self.held.clone());
        Step::Complete(())
    }
}

fn registry<T: Data>() -> Registry<Option<T>> {
    Registry::new().with(|held: T| Holder { held })
}

fn holding<T: Data>(held: T) -> Scheduler<Option<T>> {
    let mut scheduler = Scheduler::new();
    scheduler.spawn(Holder { held });
    scheduler
}

fn save<T: Data>(format: Format, value: T) -> Vec<u8> {
    format.save(&holding(value), &registry())
}

fn load<T: Data>(format: Format, bytes: &[u8]) -> Result<T, LoadError> {
    let mut world = None;
    format
        .load(&registry(), bytes)?
        .run_frame(Duration::ZERO, &mut world);
    Ok(world.unwrap())
}

fn copies<T: Data>(value: &T) -> [T; FORMATS.len()] {
    FORMATS.map(|format| load(format, &save(format, value.clone())).unwrap())
}

#[track_caller]
fn survives<T: Data + PartialEq>(value: T) {
    for (copy, format) in copies(&value).iter().zip(FORMATS) {
        assert_eq!(*copy, value, "{format:?}");
    }
}

#[track_caller]
fn refused_as<T: Data>(value: impl Data) {
    for format in FORMATS {
        let error = load::<T>(format, &save(format, value.clone())).unwrap_err();
        assert_eq!(error.kind, LoadErrorKind::Stale, "{format:?}: {error}");
    }
}

#[track_caller]
fn becomes<T: Data + PartialEq>(value: impl Data, expected: T) {
    for format in FORMATS {
        assert_eq!(
            load(format, &save(format, value.clone())).as_ref(),
            Ok(&expected)
        );
    }
}

macro_rules! data {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        $item
    )*};
}

data! {
    struct Unit;
    struct Newtype<T>(T);
    struct Pair(u8, String);
    struct Empty {}
    struct Point { x: i32, y: i32 }
    enum Shape { Unit, Newtype(Option<()>), Tuple(u8, u8), NoItems(), Struct { a: u8 }, NoFields {} }
    struct Chain(Option<Box<Chain>>);
    struct Link { next: Option<Box<Link>> }

    #[serde(untagged)]
    enum Untagged {
        Nothing, Flag(bool), Count(u64), Debt(i64), Real(f64), Text(String), Letter(char),
        Point(Point), Shape { shape: Shape }, List(Vec<Option<Option<u8>>>),
        Table(BTreeMap<(u8, u8), u8>),
    }

    #[serde(tag = "type")]
    enum Internal { Unit, Point(Point), Mixed { speed: f32, host: Ipv4Addr, big: u64, name: CString } }

    #[serde(tag = "t", content = "c")]
    enum Adjacent { Unit, Newtype(Option<u8>), Tuple(u8, u8), Struct { a: Shape } }

    struct Flat {
        id: u8,
        #[serde(flatten)]
        point: Point,
        #[serde(flatten)]
        rest: BTreeMap<String, Option<Option<u8>>>,
    }

    struct Sparse {
        #[serde(default, skip_serializing_if = "Option::is_none", rename = "$some")]
        rare: Option<u8>,
    }
}

#[test]
fn integers_of_every_width() {
    survives((u8::MAX, u16::MAX, u32::MAX, u64::MAX, u128::MAX, usize::MAX));
    survives((i8::MIN, i16::MIN, i32::MIN, i64::MIN, i128::MIN, i128::MAX));
    for shift in 0..127 {
        let power = 1_i128 << shift;
        survives([power - 1, power, power + 1, 1 - power, -power, -1 - power]);
    }
}

#[test]
fn floats_bit_for_bit() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut doubles = vec![
        0.0,
        -0.0,
        0.1 + 0.2,
        1e15,
        1e-7,
        5e-324,
        f64::MAX,
        f64::INFINITY,
    ];
    let mut singles = vec![0.0, -0.0, 7.038531e-26, 1e-45, f32::MAX, f32::NEG_INFINITY];
    doubles.extend([0x7ff0_0000_0000_0001, 0xfff8_0000_0000_beef].map(f64::from_bits));
    singles.extend([0x7f80_0001, 0xffc0_beef].map(f32::from_bits));
    for _ in 0..5000 {
        let digits = rng.i64(..) / 10_i64.pow(rng.u32(..19));
        let decimal = format!("{digits}e{}", rng.i32(-26..4));
        doubles.extend([
            f64::from_bits(rng.u64(..)),
            rng.f32().into(),
            decimal.parse().unwrap(),
        ]);
        singles.extend([
            f32::from_bits(rng.u32(..)),
            rng.f32(),
            decimal.parse().unwrap(),
        ]);
    }
    for (double_copies, single_copies) in copies(&(doubles.clone(), singles.clone())) {
        assert_eq!(
            (double_copies.len(), single_copies.len()),
            (doubles.len(), singles.len())
        );
        for (copy, original) in double_copies.iter().zip(&doubles) {
            assert_eq!(copy.to_bits(), original.to_bits(), "{original:?}");
        }
        for (copy, original) in single_copies.iter().zip(&singles) {
            assert_eq!(copy.to_bits(), original.to_bits(), "{original:?}");
        }
    }
}

#[test]
fn options_keep_their_layers() {
    survives([None, Some(None), Some(Some(None)), Some(Some(Some(3)))]);
    survives([None, Some(None), Some(Some(()))]);
    survives((Some(Unit), Some(Newtype(None::<u8>)), Newtype(Some(()))));
    survives(Chain(Some(Box::new(Chain(Some(Box::new(Chain(None))))))));
}

#[test]
fn structs_and_enums_of_every_form() {
    survives((
        (),
        Unit,
        Newtype(1),
        Pair(1, "a".into()),
        Empty {},
        [0_u8; 0],
    ));
    survives([
        Shape::Unit,
        Shape::Newtype(None),
        Shape::Newtype(Some(())),
        Shape::Tuple(1, 2),
    ]);
    survives([Shape::NoItems(), Shape::Struct { a: 1 }, Shape::NoFields {}]);
    survives([Sparse { rare: None }, Sparse { rare: Some(1) }]);
    survives((Ok::<u8, ()>(1), Err::<u8, ()>(()), Duration::MAX, 1..4));
}

#[test]
fn text_and_bytes() {
    survives(['a', '$', '\0', '"', '\n', '\u{10ffff}']);
    survives(["", "$int", "null", "\r\n\\\"\u{0}\u{feff}é🐉"].map(String::from));
    survives([CString::default(), CString::new([1, 0x80, 0xff]).unwrap()]);
}

#[test]
fn maps_with_any_keys() {
    survives(BTreeMap::from([(-1, 'a'), (2, 'b')]));
    survives(BTreeMap::from([((1, 2), ()), ((3, 4), ())]));
    survives(BTreeMap::from([(None, 1), (Some("$map".to_string()), 2)]));
    survives((BTreeMap::from([('$', true)]), BTreeMap::<u8, u8>::new()));
    let escapes = [
        "$", "$$", "$int", "$$int", "$f64", "$some", "$map", "$packed", "$other", "",
    ];
    for key in escapes {
        survives(BTreeMap::from([(key.to_string(), "1".to_string())]));
    }
    survives(BTreeMap::from(escapes.map(|key| (key.to_string(), 1))));
}

#[test]
fn types_that_need_a_self_describing_format() {
    let point = Point { x: -1, y: 2 };
    survives([
        Untagged::Nothing,
        Untagged::Flag(true),
        Untagged::Count(u64::MAX),
        Untagged::Debt(i64::MIN),
        Untagged::Real(2.0),
        Untagged::Text("x".into()),
        Untagged::Letter('x'),
        Untagged::Point(point.clone()),
        Untagged::Shape {
            shape: Shape::Tuple(1, 2),
        },
        Untagged::List(vec![None, Some(None), Some(Some(1))]),
        Untagged::Table(BTreeMap::from([((1, 2), 3)])),
    ]);
    let mixed = Internal::Mixed {
        speed: 0.1,
        host: Ipv4Addr::LOCALHOST,
        big: u64::MAX,
        name: c"imp".into(),
    };
    survives([Internal::Unit, Internal::Point(point.clone()), mixed]);
    survives([
        Adjacent::Unit,
        Adjacent::Newtype(None),
        Adjacent::Tuple(1, 2),
    ]);
    survives(Adjacent::Struct { a: Shape::Unit });
    let rest = BTreeMap::from([("$a".into(), Some(None)), ("b".into(), None)]);
    survives(Flat { id: 1, point, rest });
    survives(serde_json::json!({ "a": [1, -1, 1.0, null, { "$int": "7" }] }));
}

#[test]
fn equal_hash_maps_save_to_equal_bytes() {
    let build = || {
        let map: HashMap<_, _> = (0..50).map(|n| (n.to_string(), n)).collect();
        (map, (0..50).collect::<HashSet<_>>())
    };
    survives(build());
    for format in FORMATS {
        assert_eq!(save(format, build()), save(format, build()));
    }
}

#[test]
fn a_value_out_of_range_is_refused() {
    refused_as::<u8>(256);
    refused_as::<u64>(-1);
    refused_as::<u128>(-1);
    refused_as::<i64>(u64::MAX);
    refused_as::<u64>(u128::MAX);
    refused_as::<i128>(u128::MAX);
    refused_as::<f32>(1e300);
    refused_as::<f32>(1e-300);
    refused_as::<f32>(16_777_217);
    refused_as::<f64>(u64::MAX);
}

#[test]
fn a_value_of_another_kind_is_refused() {
    refused_as::<u32>(1.0);
    refused_as::<u32>(true);
    refused_as::<u32>("1".to_string());
    refused_as::<u32>(None::<u32>);
    refused_as::<bool>(1);
    refused_as::<String>(1);
    refused_as::<String>(CString::from(c"a"));
    refused_as::<()>(0);
    refused_as::<Point>((1, 2));
    refused_as::<Point>(BTreeMap::from([(0, 1), (1, 2)]));
    refused_as::<(u8, u8)>((1, 2, 3));
    refused_as::<[u8; 3]>([1, 2]);
    refused_as::<Shape>(0);
    refused_as::<Shape>("Tuple".to_string());
    refused_as::<Shape>(BTreeMap::from([("Unit".to_string(), 1)]));
}

#[test]
fn a_value_that_fits_a_new_type_is_taken() {
    becomes(200_u64, 200_u8);
    becomes(-3_i8, -3_i128);
    becomes(3_u8, 3.0_f32);
    becomes(0.1_f32, 0.1_f64);
    becomes(0.1_f64, 0.1_f32);
    becomes(3, Some(3));
    becomes([1, 2], vec![1, 2]);
}

#[test]
fn whatever_is_not_too_deep_to_save_loads() {
    let mut list = Link { next: None };
    let mut length = 1;
    while holding(list.clone()).save(&registry()).is_ok() {
        survives(list.clone());
        list = Link {
            next: Some(Box::new(list)),
        };
        length += 1;
    }
    assert_eq!(length, 129);
    let error = holding(list).save(&registry()).unwrap_err().to_string();
    assert!(
        error.contains("`Holder`") && error.contains("too deep"),
        "{error}"
    );
}

#[test]
fn a_recursive_type_cannot_descend_for_ever() {
    refused_as::<Chain>(1);
}

#[derive(serde::Serialize, serde::Deserialize)]
#[serde(tag = "kind")]
enum Purse {
    Gold { coins: u128 },
}

#[derive(serde::Serialize, serde::Deserialize)]
struct Fog(#[serde(serialize_with = "as_bytes")] Vec<u8>);

fn as_bytes<S: serde::Serializer>(bytes: &[u8], to: S) -> Result<S::Ok, S::Error> {
    to.serialize_bytes(bytes)
}

#[co::coroutine]
#[derive(Serialize, Deserialize)]
fn carry<T: Send + 'static>(#[world] _: &mut crate::scene::Log, _load: T) {}

#[test]
fn what_is_saved_loads_and_what_would_not_load_is_not_saved() {
    let (registry, mut scheduler) = (Registry::new().with(carry::<(Fog, u128)>), Scheduler::new());
    scheduler.spawn(carry((Fog(vec![1, 2]), u128::MAX)));
    for format in FORMATS {
        assert!(
            format
                .load(&registry, &format.save(&scheduler, &registry))
                .is_ok()
        );
    }
    scheduler.spawn(carry(Purse::Gold { coins: 1 }));
    let error = scheduler
        .save(&registry.with_name("purse", carry::<Purse>))
        .unwrap_err();
    assert!(
        error
            .to_string()
            .contains("`purse`: it could not be loaded again"),
        "{error}"
    );
}

#[test]
fn a_boxed_machine_on_its_own_may_be_flattened() {
    #[co::generator(yields = u32, boxed)]
    #[derive(Serialize, Deserialize)]
    fn count(from: u32) {
        yield_!(from);
    }

    #[derive(serde::Serialize, serde::Deserialize)]
    struct Inner<G> {
        machine: G,
    }

    #[derive(serde::Serialize, serde::Deserialize)]
    struct Outer<G> {
        #[serde(flatten)]
        inner: Inner<G>,
    }

    let inner = Inner { machine: count(7) };
    let mut outer = Outer { inner };
    outer = rmp_serde::from_slice(&rmp_serde::to_vec_named(&outer).unwrap()).unwrap();
    outer = serde_json::from_str(&serde_json::to_string(&outer).unwrap()).unwrap();
    assert_eq!(outer.inner.machine.collect::<Vec<_>>(), [7]);
}
