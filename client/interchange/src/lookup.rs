//! Tables that pair each value of an enum with the code or word that a file has for it.

pub fn value<T: Copy, C: PartialEq>(table: &[(T, C)], code: C) -> Option<T> {
    table.iter().find(|row| row.1 == code).map(|row| row.0)
}

pub fn code<T: PartialEq, C: Copy>(table: &[(T, C)], value: T) -> Option<C> {
    table.iter().find(|row| row.0 == value).map(|row| row.1)
}
