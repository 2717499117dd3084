//! Floats that come back from decimal text bit for bit.

use alloc::format;

/// The `f64` that reads as `number` does (`0.1` for `0.1_f32`), provided that it narrows back.
pub(super) fn widen(number: f32) -> f64 {
    match format!("{number:e}").parse::<f64>() {
        Ok(wide) if (wide as f32).to_bits() == number.to_bits() => wide,
        _ => number.into(),
    }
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
    if number == 0.0 {
        return number.is_sign_positive();
    }
    let size = number.abs();
    if !(1e-7..1e15).contains(&size) {
        return false;
    }
    let text = format!("{size:e}");
    let mantissa = text.bytes().take_while(|&byte| byte != b'e');
    mantissa.filter(u8::is_ascii_digit).count() <= 15
}
