//! Draws the Mandelbrot set with kernels that enqueue kernels, checks it against the CPU, and
//! writes a PNG.

use std::fs::File;

use anyhow::{Context, ensure};
use wavekit::{Grid, Language, Source};

const WIDTH: u32 = 1024;
const HEIGHT: u32 = 768;
const LIMIT: u32 = 256;
const LEFT: f32 = -2.2;
const TOP: f32 = 1.125;
const PIXEL: f32 = 2.0 * TOP / HEIGHT as f32;

/// The sides of the first squares and of the smallest, as in the kernel.
const LARGEST: u32 = 128;
const SMALLEST: u32 = 16;

fn main() -> anyhow::Result<()> {
    let path = std::env::args()
        .nth(1)
        .unwrap_or_else(|| "mandelbrot.png".to_string());
    let device = wavekit_samples::device()?;
    let source = Source::new("mandelbrot.ll", Language::Ir, include_str!("mandelbrot.ll"))?;
    let kernel = wavekit_samples::load(&device, &source)?.kernel("mandelbrot")?;

    let picture = device.zeros::<u32>((WIDTH * HEIGHT) as usize)?;
    let launch = kernel.launch(Grid::new(&[1])).arg(&picture);
    let stats = launch
        .args([WIDTH, HEIGHT, LIMIT])
        .args([LEFT, TOP, PIXEL])
        .options(&wavekit_samples::checks()?)
        .run()?;
    let pixels = picture.read()?;

    let mut expected = vec![0; pixels.len()];
    for (column, row) in square(WIDTH / LARGEST).filter(|&(_, row)| row < HEIGHT / LARGEST) {
        examine(&mut expected, column * LARGEST, row * LARGEST, LARGEST);
    }
    ensure!(pixels == expected, "the CPU's picture is different");

    write_png(&path, &pixels).with_context(|| format!("cannot write {path}"))?;
    let filled = 100 * pixels.iter().filter(|&&pixel| pixel >> 16 != 0).count() / pixels.len();
    println!(
        "1 launch from the host became {} on {device}, which filled in {filled}% of the pixels",
        stats.dispatches
    );
    println!("wrote {path}: the CPU's picture is the same");
    Ok(())
}

fn square(side: u32) -> impl Iterator<Item = (u32, u32)> {
    (0..side * side).map(move |index| (index % side, index / side))
}

fn escape(x: u32, y: u32) -> u32 {
    let c = (LEFT + x as f32 * PIXEL, TOP - y as f32 * PIXEL);
    let orbit = std::iter::successors(Some(c), |&(re, im)| {
        Some((re * re - im * im + c.0, (re + re) * im + c.1))
    });
    orbit
        .take(LIMIT as usize)
        .take_while(|(re, im)| re * re + im * im <= 4.0)
        .count() as u32
}

/// What the kernel of that name does, by recursion.
fn examine(pixels: &mut [u32], left: u32, top: u32, side: u32) {
    let mut border =
        (0..side).flat_map(|along| [(along, 0), (along, side - 1), (0, along), (side - 1, along)]);
    let corner = escape(left, top);
    let is_flat = border.all(|(x, y)| escape(left + x, top + y) == corner);
    if !is_flat && side > SMALLEST {
        return square(2)
            .for_each(|(x, y)| examine(pixels, left + x * side / 2, top + y * side / 2, side / 2));
    }
    for (x, y) in square(side).map(|(x, y)| (left + x, top + y)) {
        pixels[(y * WIDTH + x) as usize] = if is_flat {
            side << 16 | corner
        } else {
            escape(x, y)
        };
    }
}

/// The squares that were filled are outlined.
fn write_png(path: &str, pixels: &[u32]) -> anyhow::Result<()> {
    let colour = |(index, &pixel): (u32, &u32)| {
        let side = pixel >> 16;
        let steps = pixel & 0xffff;
        let is_outline = side != 0
            && [index % WIDTH, index / WIDTH]
                .iter()
                .any(|at| (at + 1) % side < 2);
        let heat = (steps as f32 / 64.0).sqrt().min(1.0);
        let colour = if steps == LIMIT {
            [0.0; 3]
        } else {
            [
                heat.powi(2),
                0.9 * heat.powf(1.5),
                0.2 + 1.6 * heat * (1.0 - heat),
            ]
        };
        colour.map(|level| {
            (255.0
                * if is_outline {
                    0.16 + 0.84 * level
                } else {
                    level
                }) as u8
        })
    };
    let mut encoder = png::Encoder::new(File::create(path)?, WIDTH, HEIGHT);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&(0..).zip(pixels).flat_map(colour).collect::<Vec<u8>>())?;
    Ok(writer.finish()?)
}
