//! A map that forgets its oldest entries, so that memory does not grow with the size of a stack.

use std::mem;

use foldhash::HashMap;

/// At least this many of the latest entries are kept.
const KEPT: usize = 1024;

pub struct Recent<V> {
    newer: HashMap<String, V>,
    older: HashMap<String, V>,
}

impl<V> Default for Recent<V> {
    fn default() -> Self {
        Self { newer: HashMap::default(), older: HashMap::default() }
    }
}

impl<V> Recent<V> {
    pub fn insert(&mut self, key: &str, value: V) {
        self.older.remove(key);
        if self.newer.len() >= KEPT {
            self.older = mem::take(&mut self.newer);
        }
        self.newer.insert(key.to_owned(), value);
    }

    pub fn take(&mut self, key: &str) -> Option<V> {
        let newer = self.newer.remove(key);
        newer.or(self.older.remove(key))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_latest_entries_are_kept_and_the_oldest_go() {
        let mut recent = Recent::default();
        (0..3 * KEPT).for_each(|number| recent.insert(&number.to_string(), number));
        assert_eq!(recent.take("0"), None);
        assert_eq!(recent.take(&(2 * KEPT).to_string()), Some(2 * KEPT));
        assert_eq!(recent.take(&(2 * KEPT).to_string()), None);
    }
}
