//! Lists of things that are in flight, and how those of two paths are joined.

/// Something in flight. Of two that are alike, the younger is the more dangerous and stands for
/// both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Aged<T> {
    pub what: T,
    pub age: u8,
    pub origin: Option<u64>,
}

pub(super) fn start<T: PartialEq>(list: &mut Vec<Aged<T>>, what: T, address: u64) {
    let new = Aged {
        what,
        age: 0,
        origin: Some(address),
    };
    match list.iter_mut().find(|old| old.what == new.what) {
        Some(old) => *old = new,
        None => list.push(new),
    }
}

/// `list` is sorted, and stays so. Tells whether it changed.
pub(super) fn join<T: Ord + Copy>(list: &mut Vec<Aged<T>>, other: &[Aged<T>]) -> bool {
    let mut has_changed = false;
    for &new in other {
        match list.binary_search_by(|old| old.what.cmp(&new.what)) {
            Ok(index) if list[index].age <= new.age => continue,
            Ok(index) => list[index] = new,
            Err(index) => list.insert(index, new),
        }
        has_changed = true;
    }
    has_changed
}
