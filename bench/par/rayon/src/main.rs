//! Times Rayon on the work of the Go benchmarks in the folder above, which run it.
//!
//! Usage: rayon-peer sum|map|sort|sortfunc|sortby|strings LENGTH. It prints nanoseconds per call.

use rayon::prelude::*;
use std::hint::black_box;
use std::time::{Duration, Instant};

const LEAST_TIME: Duration = Duration::from_millis(40);

/// The same function as mix in the Go benchmarks.
fn mix(x: i64) -> i64 {
    let mut x = x as u64;
    for _ in 0..3 {
        x = (x ^ (x >> 31)).wrapping_mul(0x9e3779b97f4a7c15);
    }
    x as i64
}

/// Calls `batch`, which returns its time for `calls` calls, until enough time has passed.
fn mean(calls: usize, mut batch: impl FnMut() -> Duration) -> f64 {
    let (mut total, mut count) = (Duration::ZERO, 0);
    while total < LEAST_TIME {
        total += batch();
        count += calls;
    }
    total.as_nanos() as f64 / count as f64
}

fn time_reading<R>(input: &[i64], call: impl Fn(&[i64]) -> R) -> f64 {
    let calls = (100_000 / input.len()).clamp(1, 100);
    black_box(call(input));
    mean(calls, || {
        let start = Instant::now();
        for _ in 0..calls {
            black_box(call(black_box(input)));
        }
        start.elapsed()
    })
}

/// Short inputs are sorted many at a time, all different, as in the Go benchmarks.
fn time_sorting<T: Copy>(n: usize, element: impl Fn(i64) -> T, sort: impl Fn(&mut [T])) -> f64 {
    let calls = (100_000 / n).max(1);
    let input: Vec<T> = keys(n * calls).into_iter().map(element).collect();
    let mut work = input.clone();
    mean(calls, || {
        work.copy_from_slice(&input);
        let start = Instant::now();
        work.chunks_mut(n).for_each(|part| sort(black_box(part)));
        start.elapsed()
    })
}

fn keys(n: usize) -> Vec<i64> {
    (0..n as i64).map(mix).collect()
}

/// A &str is laid out as a Go string is, and moves as cheaply.
fn hex(x: i64) -> &'static str {
    Box::leak(format!("{x:016x}").into_boxed_str())
}

fn main() {
    let args: Vec<String> = std::env::args().collect();
    let [_, work, length] = &args[..] else {
        panic!("usage: rayon-peer sum|map|sort|sortfunc|sortby|strings LENGTH");
    };
    let n: usize = length.parse().expect("LENGTH must be a number");
    rayon::broadcast(|_| ()); // Start the threads before the clock.
    let nanos = match work.as_str() {
        "sum" => time_reading(&keys(n), |s| s.par_iter().sum::<i64>()),
        "map" => time_reading(&keys(n), |s| {
            s.par_iter().map(|&x| mix(x)).collect::<Vec<_>>()
        }),
        "sort" => time_sorting(n, |x| x, |s| s.par_sort_unstable()),
        "sortfunc" => time_sorting(n, |x| x, |s| s.par_sort_unstable_by(|a, b| a.cmp(b))),
        "sortby" => time_sorting(n, |x| [x; 4], |s| s.par_sort_unstable_by_key(|r| r[0])),
        "strings" => time_sorting(n, hex, |s| s.par_sort_unstable()),
        _ => panic!("unknown work {work:?}"),
    };
    println!("{nanos}");
}
