//! In-place sorting. The standard library's sorts keep a panic for inconsistent orders, which a
//! build without panic paths cannot link.

/// Sorts in O(n log n) with O(log n) stack, and in one pass if already sorted. Not stable.
#[cfg(feature = "alloc")]
pub(crate) fn sort_by_key<T, K: Ord + Copy>(items: &mut [T], key: impl Fn(&T) -> K) {
    if !items.is_sorted_by_key(&key) {
        quicksort(items, &key, 2 * (usize::BITS - items.len().leading_zeros()));
    }
}

#[cfg(feature = "alloc")]
fn quicksort<T, K: Ord + Copy>(mut items: &mut [T], key: &impl Fn(&T) -> K, mut depth_left: u32) {
    while items.len() > 12 {
        if depth_left == 0 {
            return heapsort(items, &|a, b| key(a) < key(b));
        }
        depth_left -= 1;
        let split = partition(items, key);
        let Some((low, high)) = items.split_at_mut_checked(split) else { return };
        quicksort(low, key, depth_left);
        items = high;
    }
    for next in 1..items.len() {
        let mut at = next;
        while at > 0 && items.get(at).map(key) < items.get(at - 1).map(key) {
            swap(items, at, at - 1);
            at -= 1;
        }
    }
}

/// Hoare's scheme around the middle key, which suits input that is nearly sorted.
#[cfg(feature = "alloc")]
fn partition<T, K: Ord + Copy>(items: &mut [T], key: &impl Fn(&T) -> K) -> usize {
    let Some(pivot) = items.get((items.len() - 1) / 2).map(key) else { return 0 };
    let (mut low, mut high) = (0, items.len() - 1);
    loop {
        while items.get(low).is_some_and(|item| key(item) < pivot) {
            low += 1;
        }
        while items.get(high).is_some_and(|item| key(item) > pivot) {
            high -= 1;
        }
        if low >= high {
            return high + 1;
        }
        swap(items, low, high);
        (low, high) = (low + 1, high - 1);
    }
}

pub(crate) fn heapsort<T>(items: &mut [T], before: &impl Fn(&T, &T) -> bool) {
    make_heap(items, before);
    for end in (1..items.len()).rev() {
        swap(items, 0, end);
        sift_down(items.get_mut(..end).unwrap_or_default(), 0, before);
    }
}

/// Orders `items` as a binary heap whose root sorts last.
pub(crate) fn make_heap<T>(items: &mut [T], before: &impl Fn(&T, &T) -> bool) {
    for parent in (0..items.len() / 2).rev() {
        sift_down(items, parent, before);
    }
}

pub(crate) fn sift_down<T>(heap: &mut [T], mut parent: usize, before: &impl Fn(&T, &T) -> bool) {
    loop {
        let is_before =
            |a: usize, b: usize| matches!((heap.get(a), heap.get(b)), (Some(a), Some(b)) if before(a, b));
        let left = 2 * parent + 1;
        let child = left + usize::from(is_before(left, left + 1));
        if !is_before(parent, child) {
            return;
        }
        swap(heap, parent, child);
        parent = child;
    }
}

/// Moves the last item up to its place in the heap before it.
#[cfg(feature = "alloc")]
pub(crate) fn sift_up<T>(heap: &mut [T], before: &impl Fn(&T, &T) -> bool) {
    let mut child = heap.len().saturating_sub(1);
    while child > 0
        && matches!((heap.get((child - 1) / 2), heap.get(child)), (Some(a), Some(b)) if before(a, b))
    {
        swap(heap, (child - 1) / 2, child);
        child = (child - 1) / 2;
    }
}

#[inline(always)]
fn swap<T>(items: &mut [T], a: usize, b: usize) {
    if a < items.len() && b < items.len() {
        items.swap(a, b);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_sorts_agree_with_the_standard_one() {
        for len in [0, 1, 2, 12, 13, 100, 5000] {
            for modulus in [1, 3, 1000, u64::MAX] {
                let scrambled: Vec<u64> =
                    (0..len).map(|n: u64| n.wrapping_mul(0x9e3779b97f4a7c15) % modulus).collect();
                let (mut expected, mut quick, mut heap) = (scrambled.clone(), scrambled.clone(), scrambled);
                expected.sort();
                sort_by_key(&mut quick, |&n| n);
                heapsort(&mut heap, &|a, b| a < b);
                assert_eq!(quick, expected);
                assert_eq!(heap, expected);
            }
        }
    }
}
