//! Times Rayon on the work of the Go benchmarks in the folder above, which run it.
//!
//! Usage: rayon-peer WORK LENGTH WARM_UP_NS MEASURE_NS. The work int64, int32 or float64
//! sorts the numbers on standard input: one or more inputs of that length, as they lie in memory.
//! It prints the mean nanoseconds per call.

use rayon::prelude::*;
use std::hint::black_box;
use std::io::Read;
use std::time::{Duration, Instant};

/// The same function as mix in the Go benchmarks.
fn mix(x: i64) -> i64 {
    let mut x = x as u64;
    for _ in 0..3 {
        x = (x ^ (x >> 31)).wrapping_mul(0x9e3779b97f4a7c15);
    }
    x as i64
}

/// How long to warm up and to measure. Each takes at least one batch.
struct Clock {
    warm_up: Duration,
    measure: Duration,
}

impl Clock {
    /// `batch` returns its time for `calls` calls. As in the Go benchmarks, what it
    /// does besides counts towards the length of the run, but not towards the mean.
    fn mean(&self, calls: usize, mut batch: impl FnMut() -> Duration) -> f64 {
        let mut run = |length| {
            let (start, mut total, mut count) = (Instant::now(), Duration::ZERO, 0);
            while count == 0 || start.elapsed() < length {
                total += batch();
                count += calls;
            }
            total.as_nanos() as f64 / count as f64
        };
        run(self.warm_up);
        run(self.measure)
    }

    fn reading<R>(&self, input: &[i64], call: impl Fn(&[i64]) -> R) -> f64 {
        let calls = (100_000 / input.len()).clamp(1, 100);
        self.mean(calls, || {
            let start = Instant::now();
            for _ in 0..calls {
                black_box(call(black_box(input)));
            }
            start.elapsed()
        })
    }

    /// Short inputs are sorted many at a time, all different, as in the Go benchmarks.
    fn sorting<T: Copy>(
        &self,
        n: usize,
        make: impl Fn(usize) -> Vec<T>,
        sort: impl Fn(&mut [T]),
    ) -> f64 {
        let calls = (100_000 / n).max(1);
        let input = make(n * calls);
        let mut work = input.clone();
        self.mean(calls, || {
            work.copy_from_slice(&input);
            let start = Instant::now();
            work.chunks_mut(n).for_each(|part| sort(black_box(part)));
            start.elapsed()
        })
    }
}

fn keys(n: usize) -> Vec<i64> {
    (0..n as i64).map(mix).collect()
}

fn records(n: usize) -> Vec<[i64; 4]> {
    keys(n).into_iter().map(|x| [x, 1, 2, 3]).collect()
}

/// A &str is laid out as a Go string is, and moves as cheaply. The bytes lie end to
/// end, since malloc would spread them over more of the cache than Go's allocator does.
fn strings(n: usize) -> Vec<&'static str> {
    let text: String = keys(n).iter().map(|x| format!("{x:016x}")).collect();
    let text: &str = Box::leak(text.into_boxed_str());
    (0..n).map(|i| &text[16 * i..][..16]).collect()
}

/// Reads n numbers from standard input.
fn given<T, const SIZE: usize>(n: usize, decode: fn([u8; SIZE]) -> T) -> Vec<T> {
    let mut raw = vec![0; n * SIZE];
    std::io::stdin().read_exact(&mut raw).expect("too few keys");
    raw.chunks_exact(SIZE)
        .map(|bytes| decode(bytes.try_into().unwrap()))
        .collect()
}

fn main() {
    let args: Vec<String> = std::env::args().collect();
    let [_, work, length, warm_up, measure] = &args[..] else {
        panic!("usage: rayon-peer WORK LENGTH WARM_UP_NS MEASURE_NS");
    };
    let n: usize = length.parse().expect("LENGTH must be a number");
    let nanos = |arg: &str| Duration::from_nanos(arg.parse().expect("a time must be a number"));
    let clock = Clock {
        warm_up: nanos(warm_up),
        measure: nanos(measure),
    };
    rayon::broadcast(|_| ()); // Start the threads before the clock.
    let mean = match work.as_str() {
        "sum" => clock.reading(&keys(n), |s| s.par_iter().sum::<i64>()),
        "map" => clock.reading(&keys(n), |s| {
            s.par_iter().map(|&x| mix(x)).collect::<Vec<_>>()
        }),
        "sort" => clock.sorting(n, keys, |s| s.par_sort_unstable()),
        "sortfunc" => clock.sorting(n, keys, |s| s.par_sort_unstable_by(|a, b| a.cmp(b))),
        "sortby" => clock.sorting(n, records, |s| s.par_sort_unstable_by_key(|r| r[0])),
        "strings" => clock.sorting(n, strings, |s| s.par_sort_unstable()),
        "int64" => clock.sorting(
            n,
            |n| given(n, i64::from_ne_bytes),
            |s| s.par_sort_unstable(),
        ),
        "int32" => clock.sorting(
            n,
            |n| given(n, i32::from_ne_bytes),
            |s| s.par_sort_unstable(),
        ),
        "float64" => clock.sorting(
            n,
            |n| given(n, f64::from_ne_bytes),
            |s| s.par_sort_unstable_by(f64::total_cmp),
        ),
        _ => panic!("unknown work {work:?}"),
    };
    println!("{mean}");
}
