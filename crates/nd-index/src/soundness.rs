//! Programs that must not compile, each after a twin that does.
//!
//! # A view cannot outlive its array
//! ```
//! let a = nd_index::array![1, 2];
//! let view = a.t();
//! assert_eq!(view.len(), 2);
//! drop(a);
//! ```
//! ```compile_fail,E0505
//! let a = nd_index::array![1, 2];
//! let view = a.t();
//! drop(a);
//! assert_eq!(view.len(), 2);
//! ```
//!
//! # Two mutable views cannot alias
//! ```
//! let mut a = nd_index::array![1, 2];
//! let mut first = a.view_mut();
//! first.fill(3);
//! let mut second = a.t_mut();
//! second.fill(4);
//! ```
//! ```compile_fail,E0499
//! let mut a = nd_index::array![1, 2];
//! let mut first = a.view_mut();
//! let mut second = a.t_mut();
//! first.fill(3);
//! second.fill(4);
//! ```
//!
//! # Two `&mut ArrayRef` cannot be swapped
//! ```
//! let (mut a, mut b) = (nd_index::array![1], nd_index::array![2, 3]);
//! std::mem::swap(&mut a, &mut b);
//! ```
//! ```compile_fail,E0277
//! let (mut a, mut b) = (nd_index::array![1], nd_index::array![2, 3]);
//! std::mem::swap(&mut *a, &mut *b);
//! ```
//!
//! # A mutable view is invariant in its element type
//! ```
//! use nd_index::ArrayView as View;
//! fn shorten<'v, 'a>(view: View<'v, &'static str>) -> View<'v, &'a str> { view }
//! ```
//! ```compile_fail
//! use nd_index::ArrayViewMut as View;
//! fn shorten<'v, 'a>(view: View<'v, &'static str>) -> View<'v, &'a str> { view }
//! ```
//! It is still covariant in its lifetime:
//! ```
//! use nd_index::ArrayViewMut as View;
//! fn shorten<'v>(view: View<'static, i32>) -> View<'v, i32> { view }
//! ```
//!
//! # A `CowArray` cannot be written through
//! ```
//! let a = nd_index::array![1, 2];
//! let mut b = a.reshape([2, 1]).unwrap().into_owned();
//! b.fill(0);
//! ```
//! ```compile_fail,E0596
//! let a = nd_index::array![1, 2];
//! let mut b = a.reshape([2, 1]).unwrap();
//! b.fill(0);
//! ```
//!
//! # A reference from `Zip` cannot leave its closure, since it may point into a buffer
//! ```
//! let (mut a, mut seen) = (nd_index::array![1, 2], Vec::new());
//! nd_index::Zip::new(&mut a).unwrap().fold((), |(), x| seen.push(*x));
//! ```
//! ```compile_fail,E0521
//! let (mut a, mut seen) = (nd_index::array![1, 2], Vec::new());
//! nd_index::Zip::new(&mut a).unwrap().fold((), |(), x| seen.push(x));
//! ```
//!
//! # Elements that are not `Sync` stay on their thread
//! ```
//! let a = nd_index::array![&0_u8];
//! nd_index::Zip::new(&a).unwrap().for_each(|_| ());
//! ```
//! ```compile_fail,E0599
//! let cell = std::cell::Cell::new(0_u8);
//! let a = nd_index::array![&cell];
//! nd_index::Zip::new(&a).unwrap().for_each(|_| ());
//! ```
//!
//! # An array cannot be updated from a view of itself
//! ```
//! let mut a = nd_index::array![[1, 2], [3, 4]];
//! a += a.t().to_owned();
//! ```
//! ```compile_fail,E0502
//! let mut a = nd_index::array![[1, 2], [3, 4]];
//! a += a.t();
//! ```
//!
//! # No sealed trait can be a trait object, which could then implement another
//! ```
//! trait Mine: nd_index::Sections + nd_index::AsArray {}
//! fn take(_: &impl Mine) {}
//! ```
//! ```compile_fail,E0038
//! trait Mine: nd_index::Sections {}
//! fn take(_: &dyn Mine) {}
//! ```
//! ```compile_fail,E0038
//! trait Mine: nd_index::AsArray<Elem = u8> {}
//! fn take(_: &dyn Mine) {}
//! ```
