//! IDX: two zero bytes, a type, a number of axes, their big-endian lengths, then row-major values.

use super::bytes::{array_after_header, read_bytes};
use super::container::{ArrayInfo, Contents, Kind};
use crate::array::{Element, Scalar};
use crate::error::{Outcome, refuse};
use crate::read::input::Input;

pub(super) fn open(input: Input) -> Outcome<(ArrayInfo, Contents)> {
    let mut head = input.head();
    let magic: [u8; 4] = read_bytes(&mut head)?;
    let scalar = match magic {
        [0, 0, 0x08, _] => Scalar::U8,
        [0, 0, 0x09, _] => Scalar::I8,
        [0, 0, 0x0b, _] => Scalar::I16,
        [0, 0, 0x0c, _] => Scalar::I32,
        [0, 0, 0x0d, _] => Scalar::F32,
        [0, 0, 0x0e, _] => Scalar::F64,
        _ => refuse!("it does not start as an IDX file does; check the file and --format"),
    };
    let axis = |_| Ok(u32::from_be_bytes(read_bytes(&mut head)?) as usize);
    let shape: Vec<usize> = (0..magic[3]).map(axis).collect::<Outcome<_>>()?;
    let (start, element) = (4 + 4 * shape.len() as u64, Element { scalar, big_endian: true });
    let array = array_after_header(input, start, shape.clone(), false, element)?;
    Ok((ArrayInfo::new("", shape, scalar, Kind::Numbers), Contents::Dense(array)))
}
