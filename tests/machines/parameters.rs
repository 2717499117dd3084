//! Parameters with patterns are dropped as those of a plain function are.

use coroutine_core::prelude::*;

use crate::support::{Loud, note, notes, run, run_saved};

#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct Booking {
    seats: u8,
    lock: Loud,
}

struct Pair(Loud, Loud);

struct Stall<'a> {
    at: &'a (u8, u8),
    _lock: Loud,
}

struct Ticket {
    seat: u8,
    _holder: Loud,
}

impl Drop for Ticket {
    fn drop(&mut self) {
        note("ticket");
    }
}

/// Compiles each both ways, and compares what is dropped when, with and without a yield.
macro_rules! twins {
    ($($name:ident($($parameters:tt)*) = ($($argument:expr),*);)*) => {$(
        #[test]
        fn $name() {
            #[co::generator(yields = ())]
            fn machine($($parameters)*, waits: bool) {
                if waits {
                    yield_!();
                }
                note("end");
            }

            fn plain($($parameters)*) {
                note("end");
            }

            plain($($argument),*);
            let expected = notes();
            for waits in [false, true] {
                run(machine($($argument,)* waits));
                assert_eq!(notes(), expected, "waits: {waits}");
            }
        }
    )*};
}

twins! {
    a_pattern_keeps_its_place(_a: Loud, (_b, _c): (Loud, Loud), _d: Loud, _: Loud) =
        (Loud('a'), (Loud('b'), Loud('c')), Loud('d'), Loud('e'));
    two_patterns((_a, _): (Loud, Loud), (_, _d): (Loud, Loud)) =
        ((Loud('a'), Loud('b')), (Loud('c'), Loud('d')));
    every_field(Pair(_a, _b): Pair) = (Pair(Loud('a'), Loud('b')));
    no_binding_at_all(Loud(_): Loud, Pair(..): Pair) = (Loud('a'), Pair(Loud('b'), Loud('c')));
    the_rest_of_a_struct(Booking { seats: _seats, .. }: Booking) = (Booking { seats: 1, lock: Loud('a') });
    a_field_of_a_struct_with_a_destructor(Ticket { seat: _seat, _holder: _ }: Ticket) = (Ticket { seat: 1, _holder: Loud('a') });
    such_a_struct_in_a_tuple((Ticket { seat: _seat, _holder: _ }, _n): (Ticket, u8)) = ((Ticket { seat: 1, _holder: Loud('a') }, 2));
    a_part_that_is_moved_beside_plain_data((_name, ..): (String, u8, u8)) = ((String::new(), 1, 2));
    a_pattern_through_a_reference(Stall { at: (_x, _y), .. }: Stall<'_>) = (Stall { at: &(1, 2), _lock: Loud('a') });
    a_struct_with_a_destructor(Ticket { seat: _seat, .. }: Ticket) = (Ticket { seat: 1, _holder: Loud('a') });
}

#[co::generator(yields = u8)]
#[derive(Clone, Serialize, Deserialize)]
fn usher(Booking { mut seats, .. }: Booking) {
    while seats > 0 {
        yield_!(seats);
        seats -= 1;
    }
}

#[test]
fn ignored_parts_are_not_saved() {
    let booking = || Booking {
        seats: 2,
        lock: Loud('a'),
    };
    assert_eq!(run_saved(usher(booking())).0, [2, 1]);
    let mut machine = usher(booking());
    machine.next();
    let json = serde_json::to_string(&machine).unwrap();
    assert!(json.ends_with(r#":{"seats":2}}}"#), "{json}");
}
