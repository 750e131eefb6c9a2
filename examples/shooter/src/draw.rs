//! The playfield, and beside it the keys and the inspector.

use macroquad::prelude::*;

use crate::game::{Game, HEIGHT, PLAYER_HEALTH, WIDTH};

pub const PANEL: f32 = 480.0;
/// How many letters fit in a line of the panel.
const COLUMNS: usize = 64;

fn centred(text: &str, y: f32, size: u16) {
    draw_text(
        text,
        (WIDTH - measure_text(text, None, size, 1.0).width) / 2.0,
        y,
        size.into(),
        WHITE,
    );
}

pub fn playfield(game: &Game) {
    clear_background(Color::from_hex(0x0010_1226));
    for enemy in &game.enemies {
        let colour = if enemy.is_frozen { BLUE } else { PURPLE };
        draw_poly(enemy.at[0], enemy.at[1], 6, enemy.radius, 0.0, colour);
        draw_text(
            enemy.health.to_string(),
            enemy.at[0] + enemy.radius,
            enemy.at[1] - enemy.radius,
            16.0,
            LIGHTGRAY,
        );
    }
    for bullet in &game.bullets {
        draw_circle(
            bullet.at[0],
            bullet.at[1],
            3.5,
            if bullet.is_friendly { SKYBLUE } else { ORANGE },
        );
    }
    let ship = Vec2::from(game.player.at);
    draw_triangle(
        ship + vec2(0.0, -14.0),
        ship + vec2(-10.0, 9.0),
        ship + vec2(10.0, 9.0),
        if game.is_flashing { RED } else { GREEN },
    );
    draw_text(
        format!("hull {}/{PLAYER_HEALTH}   score {}", game.player.health, game.score),
        10.0,
        22.0,
        22.0,
        WHITE,
    );
    centred(&game.banner, HEIGHT / 2.0, 40);
    if game.input_locked {
        draw_rectangle(20.0, HEIGHT - 190.0, WIDTH - 40.0, 70.0, BLACK);
        draw_text(&game.dialogue, 34.0, HEIGHT - 158.0, 24.0, WHITE);
        draw_text("Enter skips", WIDTH - 120.0, HEIGHT - 130.0, 16.0, GRAY);
    }
}

pub fn panel(status: &str, inspection: Option<String>) {
    draw_rectangle(WIDTH, 0.0, PANEL, HEIGHT, BLACK);
    draw_text(
        "Arrows fly  Space fires  P pauses  hold R to rewind",
        WIDTH + 12.0,
        22.0,
        16.0,
        LIGHTGRAY,
    );
    draw_text("S saves  L loads  I toggles the inspector", WIDTH + 12.0, 40.0, 16.0, LIGHTGRAY);
    draw_text(status, WIDTH + 12.0, 62.0, 16.0, YELLOW);
    // The built-in font has no box-drawing characters.
    let tree = inspection
        .unwrap_or_default()
        .replace(['└', '├'], "+")
        .replace('─', "")
        .replace('│', "|")
        .replace("examples/shooter/src/", "");
    let options = textwrap::Options::new(COLUMNS).subsequent_indent("            ");
    let lines = tree.lines().flat_map(|line| textwrap::wrap(line, &options));
    for (line, row) in lines.zip(0u8..36) {
        let colour = if line.starts_with('#') { SKYBLUE } else { WHITE };
        draw_text(&line, WIDTH + 12.0, 88.0 + 15.0 * f32::from(row), 16.0, colour);
    }
}
