//! Floats that come back from decimal text bit for bit.

use alloc::format;
use core::ops::Range;

/// The powers of ten that an `f64` holds exactly.
const POWERS: [f64; 23] = {
    let (mut powers, mut nth) = ([1.0; 23], 1);
    while nth < powers.len() {
        powers[nth] = powers[nth - 1] * 10.0;
        nth += 1;
    }
    powers
};

/// The sizes for which [`rounded`] needs no other power.
const PLAIN: Range<f64> = 1e-7..1e15;

/// How many digits `size` has before the point, or how many zeros after it, as a negative number.
fn magnitude(size: f64) -> i32 {
    match size >= 1.0 {
        true => POWERS.iter().take_while(|&&power| power <= size).count() as i32,
        false => {
            1 - POWERS
                .iter()
                .take_while(|&&power| size * power < 1.0)
                .count() as i32
        }
    }
}

/// `size` with so many `places` after the point. It is one exact number divided by another, so it is
/// just what a parser makes of those digits.
fn rounded(size: f64, places: i32) -> f64 {
    let (power, whole) = (POWERS[places.unsigned_abs() as usize], |it: f64| {
        (it + 0.5) as i64 as f64
    });
    match places >= 0 {
        true => whole(size * power) / power,
        false => whole(size / power) * power,
    }
}

/// The `f64` that reads as `number` does (`0.1` for `0.1_f32`), provided that it narrows back.
pub(super) fn widen(number: f32) -> f64 {
    let size = f64::from(number).abs();
    let wide = match PLAIN.contains(&size) {
        // Any number of up to six digits comes back from an `f32`, and nine tell all of them apart.
        true => {
            let magnitude = magnitude(size);
            let mut decimals = (6..=9).map(|digits| rounded(size, digits - magnitude));
            decimals.find(|&it| it as f32 == size as f32)
        }
        false if size == 0.0 => None,
        false => format!("{:e}", number.abs())
            .parse()
            .ok()
            .filter(|&it| it as f32 == size as f32),
    };
    wide.map_or(number.into(), |wide| wide.copysign(number.into()))
}

/// The nearest `f32`, unless `number` is outside its range.
pub(super) fn narrow(number: f64) -> Option<f32> {
    let narrow = number as f32;
    let in_range = narrow.is_finite() == number.is_finite() && (narrow == 0.0) == (number == 0.0);
    in_range.then_some(narrow)
}

/// Whether even a hasty parser reads the shortest decimal form of `number` exactly.
///
/// Such a parser (`serde_json` by default) divides the digits by a power of ten. That rounds only
/// once while both are exact, which holds up to 15 digits and 10^22.
pub(super) fn survives_as_decimal(number: f64) -> bool {
    let size = number.abs();
    match PLAIN.contains(&size) {
        true => rounded(size, 15 - magnitude(size)) == size,
        false => number.to_bits() == 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn digits(text: &str) -> usize {
        let mantissa = text.bytes().take_while(|&byte| byte != b'e');
        mantissa.filter(u8::is_ascii_digit).count()
    }

    #[test]
    fn an_f32_is_widened_to_its_shortest_decimal() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let number = f32::from_bits(rng.u32(..));
            let wide = widen(number);
            if number.is_finite() {
                assert_eq!((wide as f32).to_bits(), number.to_bits());
                assert!(
                    digits(&format!("{wide:e}")) <= digits(&format!("{number:e}")) + 1,
                    "{number}"
                );
            }
        }
        assert_eq!(
            [0.1, -2.5e-5, 1e10, 0.0].map(widen),
            [0.1, -2.5e-5, 1e10, 0.0]
        );
    }

    #[test]
    fn only_a_number_of_up_to_15_digits_is_left_to_a_parser() {
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..20_000 {
            let text = format!(
                "{}e-{}",
                rng.u64(1..10_u64.pow(rng.clone().u32(1..18))),
                rng.u32(..20)
            );
            let number: f64 = text.parse().unwrap();
            assert!(
                !survives_as_decimal(number) || digits(&format!("{number:e}")) <= 15,
                "{text}"
            );
        }
        assert!(
            [0.0, 0.1, -123.456, 1e-7]
                .into_iter()
                .all(survives_as_decimal)
        );
        assert!(
            ![-0.0, 0.1 + 0.2, 1e15, f64::NAN]
                .into_iter()
                .any(survives_as_decimal)
        );
    }
}
