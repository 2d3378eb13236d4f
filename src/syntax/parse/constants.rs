//! Numbers: in `load_const`, and in the initializers of variables.

use smallvec::SmallVec;

use super::scan::without_comments;
use super::{Range, Reader};
use crate::diag::plural;
use crate::ir::{Shape, Type, TypeKind, Types};
use crate::num::{float_from_f64, int_min, mask};
use crate::ops::BaseType;

/// Reads bits in hexadecimal, an integer, a float or a boolean.
fn parse_scalar(text: &str, bits: u8) -> Result<u64, String> {
    let too_wide = || format!("`{text}` does not fit in {}", plural(bits.into(), "bit"));
    let integer = match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(i128::from),
        None => text.parse::<i128>().ok(),
    };
    match (text, integer) {
        (_, Some(number)) if number < int_min(bits).into() || number > mask(bits).into() => {
            Err(too_wide())
        }
        (_, Some(number)) => Ok(number as u64 & mask(bits)),
        ("true", _) => Ok(mask(bits)),
        ("false", _) => Ok(0),
        _ => match (text.parse::<f64>(), bits) {
            // Rounding to 64 bits first would round twice.
            (Ok(_), 32) => Ok(text.parse::<f32>().unwrap_or_default().to_bits().into()),
            (Ok(number), 16 | 64) => Ok(float_from_f64(number, bits)),
            (Ok(_), _) => Err(format!("there are no floats of {}", plural(bits.into(), "bit"))),
            (Err(_), _) => Err(format!("`{text}` is not a number")),
        },
    }
}

/// Reads what Mesa prints for most scalars: `0x0000003f`, or `0x0000003f = 63`.
fn printed_scalar(text: &str, shape: Shape) -> Option<u64> {
    let (digits, meaning) = text.strip_prefix("0x")?.split_at_checked(shape.bits as usize / 4)?;
    let is_all = meaning.is_empty()
        || meaning.starts_with(" =") && meaning.bytes().all(|byte| !matches!(byte, b',' | b'/'));
    u64::from_str_radix(digits, 16).ok().filter(|_| is_all && shape.components == 1)
}

impl Reader<'_> {
    pub fn constant(&mut self, group: Range) {
        self.step(|reader| {
            let (text, shape) = (reader.inside(group), reader.line.shape);
            if let Some(value) = printed_scalar(text, shape) {
                let inst = reader.func.create_const(shape.bits, &[value]);
                return reader.emit(inst);
            }
            let mut values = SmallVec::<[u64; 4]>::new();
            for item in without_comments(text).split(',') {
                // The bits come first, and then what they mean.
                let number = item.split('=').next().unwrap_or(item).trim_ascii();
                values.push(
                    parse_scalar(number, shape.bits)
                        .map_err(|message| reader.error(text, message))?,
                );
            }
            if values.len() != usize::from(shape.components) {
                let (wanted, given) = (plural(shape.components.into(), "component"), values.len());
                return Err(reader
                    .error(text, format!("the result has {wanted}, but this has {given}"))
                    .into());
            }
            let inst = reader.func.create_const(shape.bits, &values);
            reader.emit(inst)
        });
    }
}

/// The bits of each scalar in `{ { 1.0, 2.0 }, … }`, if the type is known and they fill it.
pub fn initializer_scalars(text: &str, ty: Type, types: &Types) -> Option<Vec<u64>> {
    let mut numbers = text.split(['{', '}', ',']).map(str::trim).filter(|word| !word.is_empty());
    let mut scalars = Vec::new();
    read_scalars(&mut numbers, ty, types, &mut scalars)?;
    numbers.next().is_none().then_some(scalars)
}

fn read_scalars<'a>(
    numbers: &mut impl Iterator<Item = &'a str>,
    ty: Type,
    types: &Types,
    scalars: &mut Vec<u64>,
) -> Option<()> {
    match types.kind(ty) {
        TypeKind::Numeric(numeric) => (0..numeric.rows * numeric.columns).try_for_each(|_| {
            let (text, ty) = (numbers.next()?, numeric.scalar.alu_type());
            scalars.push(match text.parse::<i32>() {
                Ok(whole) if ty.base == BaseType::Float => float_from_f64(whole.into(), ty.bits),
                _ => parse_scalar(text, ty.bits).ok()?,
            });
            Some(())
        }),
        TypeKind::Array { element, length } => {
            (0..length?).try_for_each(|_| read_scalars(numbers, element, types, scalars))
        }
        TypeKind::Struct if types.is_declared(ty) && !types.members(ty).is_empty() => types
            .members(ty)
            .iter()
            .try_for_each(|member| read_scalars(numbers, member.ty, types, scalars)),
        TypeKind::Struct | TypeKind::Opaque => None,
    }
}
