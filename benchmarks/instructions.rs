// The functions of small_functions.py. With no `core`, rustc needs no library for the target.
#![feature(no_core, lang_items, auto_traits)]
#![no_core]
#![allow(internal_features)]

#[lang = "pointee_sized"] pub trait PointeeSized {}
#[lang = "meta_sized"] pub trait MetaSized: PointeeSized {}
#[lang = "sized"] pub trait Sized: MetaSized {}
#[lang = "copy"] pub trait Copy {}
#[lang = "legacy_receiver"] pub trait Receiver {}
// With these two, rustc tells LLVM that a reference is `noalias`, as it does with `core`.
#[lang = "freeze"] pub unsafe auto trait Freeze {}
#[lang = "unpin"] pub auto trait Unpin {}
#[lang = "unsafe_unpin"] pub unsafe auto trait UnsafeUnpin {}
#[lang = "drop_in_place"] pub unsafe fn drop_in_place<T: PointeeSized>(_: *mut T) {}
#[lang = "add"] pub trait Add<R = Self> { type Output; fn add(self, other: R) -> Self::Output; }
#[lang = "mul"] pub trait Mul<R = Self> { type Output; fn mul(self, other: R) -> Self::Output; }
macro_rules! numbers { ($($t:ty)*) => { $(
    impl Copy for $t {}
    impl Add for $t { type Output = $t; fn add(self, other: $t) -> $t { self + other } }
    impl Mul for $t { type Output = $t; fn mul(self, other: $t) -> $t { self * other } }
)* } }
numbers!(u8 i32 u32 i64 usize f64);
impl Copy for bool {}
impl<T: PointeeSized> Copy for &T {}
impl<T: Copy> Copy for Option<T> {}
pub enum Option<T> { None, Some(T) }
pub enum Result<T, E> { Ok(T), Err(E) }
use {Option::*, Result::*};

// The functions.

pub struct Node<'a> { value: i64, next: Option<&'a Node<'a>> }
pub struct Record { pub flag: u8, pub count: i64, pub weight: f64 }
pub struct Triple { pub a: i64, pub b: i64, pub c: i64 }
pub enum Shape { Empty, Square(f64), Rectangle(f64, f64) }

#[no_mangle]
pub fn match_an_option(it: Option<i32>, other: i32) -> i32 {
    match it { None => other, Some(value) => value }
}

#[no_mangle]
pub fn match_an_optional_reference(it: Option<&i64>) -> i64 {
    match it { None => 0, Some(value) => *value }
}

#[no_mangle]
pub fn match_nested_options(it: Option<Option<bool>>) -> i32 {
    match it { None => 7, Some(None) => 5, Some(Some(value)) => value as i32 }
}

#[no_mangle]
pub fn match_three_variants(it: &Shape) -> f64 {
    match *it {
        Shape::Empty => 0.0,
        Shape::Square(side) => side * side,
        Shape::Rectangle(width, height) => width * height,
    }
}

#[no_mangle]
pub fn follow_a_list(mut it: Option<&Node>) -> i64 {
    let mut total = 0;
    while let Some(node) = it { total = total + node.value; it = node.next; }
    total
}

#[no_mangle]
pub fn sum_a_slice(mut it: &[i32]) -> i32 {
    let mut total = 0;
    while let [first, rest @ ..] = it { total = total + *first; it = rest; }
    total
}

#[no_mangle]
pub fn first_of_a_slice(it: &[i64]) -> Option<&i64> {
    match it { [] => None, [first, ..] => Some(first) }
}

#[no_mangle]
pub fn return_a_result(fails: bool, n: u32) -> Result<u32, u32> {
    if fails { Err(7) } else { Ok(n + 1) }
}

#[no_mangle]
pub fn return_a_mixed_result(fails: bool, n: u32) -> Result<u32, u8> {
    if fails { Err(7) } else { Ok(n + 1) }
}

#[no_mangle]
pub fn pass_an_error_on(step: fn(bool, u32) -> Result<u32, u32>, fails: bool) -> Result<u32, u32> {
    match step(fails, 1) { Ok(value) => Ok(value * 3), Err(error) => Err(error) }
}

#[no_mangle]
pub fn read_a_member(it: &Record) -> i64 { it.count }

#[no_mangle]
pub fn write_a_variant(it: &mut Shape, side: f64) { *it = Shape::Square(side) }

#[no_mangle]
pub fn rotate_a_large_struct(it: Triple) -> Triple { Triple { a: it.b, b: it.c, c: it.a } }
