//! A table of names and figures, which tables.js can sort and filter.

use super::figures::{Share, count, figure};
use crate::locks::outputs::columns::Figure;
use crate::text::table::width_of;
use maud::{Markup, html};

/// Rows shown until all are asked for. page.css has the same number.
const FIRST_ROWS: usize = 10;

pub struct Row {
    pub name: Markup,
    /// The first also gets a bar.
    pub figures: Vec<Figure>,
}

pub struct Listing<'a> {
    pub id: &'a str,
    pub title: Markup,
    pub noun: &'a str,
    pub headings: Vec<&'a str>,
    pub rows: Vec<Row>,
    pub is_sorted_by_first: bool,
}

fn value(figure: &Figure) -> Option<u64> {
    match *figure {
        Figure::Count(value) | Figure::Nanoseconds(value) => Some(value),
        Figure::Absent => None,
    }
}

impl Listing<'_> {
    /// For when all rows are shown. A browser that had to measure each would take seconds.
    fn column_widths(&self) -> String {
        let width = |(column, heading): (usize, &&str)| {
            let widths = self.rows.iter().map(|row| width_of(&figure(row.figures[column])));
            format!(" {}ch", widths.fold(width_of(heading), usize::max) + 2)
        };
        self.headings.iter().enumerate().skip(1).map(width).collect()
    }
}

impl maud::Render for Listing<'_> {
    fn render(&self) -> Markup {
        let greatest = self.rows.iter().filter_map(|row| value(row.figures.first()?)).max().unwrap_or(0);
        let label = format!("Table with a row for each {}", self.noun);
        html! {
            .listing id=(self.id) {
                .controls {
                    (self.title)
                    @if self.rows.len() > FIRST_ROWS {
                        span.note { output {} (count(self.rows.len() as u64)) " rows" }
                        input type="search" placeholder="Filter by name" aria-label="Filter by name" hidden;
                        label { input.all type="checkbox"; " Show all" }
                    }
                }
                .scroller tabindex="0" role="group" aria-label=(label) {
                    table style={ "--widths:" (self.column_widths()) } {
                        thead { tr {
                            th scope="col" { (self.noun) }
                            @for (position, heading) in self.headings.iter().enumerate() {
                                @let order = (position == 0 && self.is_sorted_by_first).then_some("descending");
                                th scope="col" aria-sort=[order] { (heading) }
                            }
                        } }
                        tbody { @for row in &self.rows { (render_row(row, greatest)) "\n" } }
                    }
                }
            }
        }
    }
}

fn render_row(row: &Row, greatest: u64) -> Markup {
    html! {
        tr {
            th scope="row" { (row.name) }
            @for (position, cell) in row.figures.iter().enumerate() {
                td data-value=[value(cell)] {
                    (figure(*cell))
                    @if position == 0 { (Share::of(value(cell).unwrap_or(0), greatest).bar()) }
                }
            }
        }
    }
}
