//! The standard adaptors that count, with their count kept outside them.

use core::mem;

pub struct Enumerate<'a, I>(I, &'a mut usize);
pub struct Skip<'a, I>(I, &'a mut usize);
pub struct Take<'a, I>(I, &'a mut usize);
pub struct StepBy<'a, I>(I, &'a mut Stride);
/// The flag says that the first has run out.
pub struct Chain<'a, A, B>(A, B, &'a mut bool);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Stride {
    /// How many items lie between two that are given.
    gap: usize,
    started: bool,
}

impl Stride {
    #[track_caller]
    pub fn new(step: usize) -> Self {
        assert!(step != 0);
        Self { gap: step - 1, started: false }
    }
}

pub fn enumerate<I: Iterator>(items: I, count: &mut usize) -> Enumerate<'_, I> {
    Enumerate(items, count)
}

pub fn skip<I: Iterator>(items: I, count: &mut usize) -> Skip<'_, I> {
    Skip(items, count)
}

pub fn take<I: Iterator>(items: I, count: &mut usize) -> Take<'_, I> {
    Take(items, count)
}

pub fn step_by<I: Iterator>(items: I, stride: &mut Stride) -> StepBy<'_, I> {
    StepBy(items, stride)
}

pub fn successors<T>(
    next: &mut Option<T>,
    mut after: impl FnMut(&T) -> Option<T>,
) -> impl Iterator<Item = T> {
    core::iter::from_fn(move || next.take().inspect(|item| *next = after(item)))
}

pub fn chain<A: Iterator, B: Iterator<Item = A::Item>>(
    first: A,
    second: B,
    switched: &mut bool,
) -> Chain<'_, A, B> {
    Chain(first, second, switched)
}

pub fn skip_while<I: Iterator>(
    items: I,
    mut skips: impl FnMut(&I::Item) -> bool,
    started: &mut bool,
) -> impl Iterator<Item = I::Item> {
    items.filter(move |item| {
        *started = *started || !skips(item);
        *started
    })
}

fn map_hint(
    (low, high): (usize, Option<usize>),
    map: impl Fn(usize) -> usize,
) -> (usize, Option<usize>) {
    (map(low), high.map(map))
}

impl<I: Iterator> Iterator for Enumerate<'_, I> {
    type Item = (usize, I::Item);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let item = self.0.next()?;
        *self.1 += 1;
        Some((*self.1 - 1, item))
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        let item = self.0.nth(n)?;
        *self.1 += n + 1;
        Some((*self.1 - 1, item))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Enumerate<'_, I> {
    fn next_back(&mut self) -> Option<Self::Item> {
        let item = self.0.next_back()?;
        Some((*self.1 + self.0.len(), item))
    }
}

impl<I: Iterator> Iterator for Skip<'_, I> {
    type Item = I::Item;

    #[inline]
    fn next(&mut self) -> Option<I::Item> {
        if *self.1 == 0 { self.0.next() } else { self.0.nth(mem::take(self.1)) }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        map_hint(self.0.size_hint(), |len| len.saturating_sub(*self.1))
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Skip<'_, I> {
    fn next_back(&mut self) -> Option<I::Item> {
        if self.len() > 0 { self.0.next_back() } else { None }
    }
}

impl<I: Iterator> Iterator for Take<'_, I> {
    type Item = I::Item;

    #[inline]
    fn next(&mut self) -> Option<I::Item> {
        *self.1 = self.1.checked_sub(1)?;
        self.0.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (low, high) = self.0.size_hint();
        (low.min(*self.1), Some(high.unwrap_or(usize::MAX).min(*self.1)))
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Take<'_, I> {
    fn next_back(&mut self) -> Option<I::Item> {
        let excess = self.0.len().saturating_sub(*self.1);
        *self.1 = self.1.checked_sub(1)?;
        self.0.nth_back(excess)
    }
}

impl<I: Iterator> Iterator for StepBy<'_, I> {
    type Item = I::Item;

    #[inline]
    fn next(&mut self) -> Option<I::Item> {
        self.0.nth(if mem::replace(&mut self.1.started, true) { self.1.gap } else { 0 })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let step = self.1.gap + 1;
        map_hint(
            self.0.size_hint(),
            |len| if self.1.started { len / step } else { len.div_ceil(step) },
        )
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for StepBy<'_, I> {
    fn next_back(&mut self) -> Option<I::Item> {
        let past_first = self.0.len().checked_sub(usize::from(!self.1.started))?;
        self.0.nth_back(past_first % (self.1.gap + 1))
    }
}

impl<A: Iterator, B: Iterator<Item = A::Item>> Iterator for Chain<'_, A, B> {
    type Item = A::Item;

    fn next(&mut self) -> Option<A::Item> {
        let item = if *self.2 { None } else { self.0.next() };
        *self.2 = item.is_none();
        item.or_else(|| self.1.next())
    }
}

impl<A: DoubleEndedIterator, B: DoubleEndedIterator<Item = A::Item>> DoubleEndedIterator
    for Chain<'_, A, B>
{
    fn next_back(&mut self) -> Option<A::Item> {
        self.1.next_back().or_else(|| self.0.next_back())
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Enumerate<'_, I> {}
impl<I: ExactSizeIterator> ExactSizeIterator for Skip<'_, I> {}
impl<I: ExactSizeIterator> ExactSizeIterator for Take<'_, I> {}
impl<I: ExactSizeIterator> ExactSizeIterator for StepBy<'_, I> {}
