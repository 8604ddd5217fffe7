//! Parquet: the table's columns with their types, compressed.

mod column;

use super::row::{Encoder, Row};
use crate::diagnostics::Warn;
use crate::timeline::destination::Destination;
use crate::timeline::model::Label;
use bytes::Bytes;
use column::{AnyColumn, Column};
use parquet::basic::{Compression, Encoding};
use parquet::data_type::{ByteArrayType, DoubleType, Int32Type, Int64Type};
use parquet::errors::Result;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use std::io::{self, Write};

const SCHEMA: &str = "message timeline {
    required binary kind (STRING);
    required int64 container_id;
    required binary parent (STRING);
    required binary container (STRING);
    required binary type (STRING);
    required binary name (STRING);
    required int64 start_ns;
    required int64 end_ns;
    required int64 duration_ns;
    required int32 depth;
    required double value;
    required int64 target_id;
    required binary target (STRING);
    required binary fields (STRING);
}";

/// Rows are encoded in batches, and a row group is held, compressed, until it reaches one of its limits.
const BATCH_ROWS: usize = 1024;
const BATCH_BYTES: usize = 1 << 18;
const GROUP_ROWS: usize = 1 << 20;
const GROUP_BYTES: usize = 8 << 20;

pub struct Parquet {
    out: Destination,
    /// It takes only a writer that can go to another thread, which a C caller's sink cannot.
    file: SerializedFileWriter<Vec<u8>>,
    columns: Columns,
    batch_rows: usize,
    batch_bytes: usize,
    group_rows: usize,
    /// Until it has been told of a time that does not fit.
    warn: Option<Warn>,
}

#[derive(Default)]
struct Columns {
    kind: Column<ByteArrayType>,
    container_id: Column<Int64Type>,
    parent: Column<ByteArrayType>,
    container: Column<ByteArrayType>,
    type_name: Column<ByteArrayType>,
    name: Column<ByteArrayType>,
    start: Column<Int64Type>,
    end: Column<Int64Type>,
    duration: Column<Int64Type>,
    depth: Column<Int32Type>,
    value: Column<DoubleType>,
    target_id: Column<Int64Type>,
    target: Column<ByteArrayType>,
    fields: Column<ByteArrayType>,
}

impl Columns {
    /// In the schema's order.
    fn all(&mut self) -> [&mut dyn AnyColumn; 14] {
        [
            &mut self.kind,
            &mut self.container_id,
            &mut self.parent,
            &mut self.container,
            &mut self.type_name,
            &mut self.name,
            &mut self.start,
            &mut self.end,
            &mut self.duration,
            &mut self.depth,
            &mut self.value,
            &mut self.target_id,
            &mut self.target,
            &mut self.fields,
        ]
    }
}

pub struct ContainerCells {
    id: i64,
    parent: Bytes,
    name: Bytes,
}

fn properties() -> WriterProperties {
    // An index of pages would stay in memory until the end.
    let common = WriterProperties::builder()
        .set_created_by(format!("tracekit version {}", env!("CARGO_PKG_VERSION")))
        .set_compression(Compression::SNAPPY)
        .set_data_page_size_limit(1 << 18)
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true);
    let with_times = ["start_ns", "end_ns", "duration_ns"].into_iter().fold(common, |properties, name| {
        properties
            .set_column_dictionary_enabled(name.into(), false)
            .set_column_encoding(name.into(), Encoding::DELTA_BINARY_PACKED)
    });
    with_times.build()
}

impl Parquet {
    pub fn new(out: Destination, warn: &Warn) -> io::Result<Self> {
        let file =
            SerializedFileWriter::new(Vec::new(), parse_message_type(SCHEMA)?.into(), properties().into())?;
        let (columns, batch_rows, batch_bytes, group_rows) = Default::default();
        Ok(Self { out, file, columns, batch_rows, batch_bytes, group_rows, warn: Some(warn.clone()) })
    }

    fn signed_time(&mut self, time: u64) -> i64 {
        time.try_into().unwrap_or_else(|_| {
            if let Some(warn) = self.warn.take() {
                warn(format_args!("Parquet holds no time beyond 292 years; later times are written as that"));
            }
            i64::MAX
        })
    }

    /// Returns the bytes of the row group so far.
    fn encode_batch(&mut self) -> Result<usize> {
        let rows = std::mem::take(&mut self.batch_rows);
        (self.batch_bytes, self.group_rows) = (0, self.group_rows + rows);
        let columns = self.columns.all().into_iter().zip(self.file.schema_descr().columns());
        columns.map(|(column, descriptor)| column.encode(descriptor, self.file.properties())).sum()
    }

    fn end_group(&mut self) -> io::Result<()> {
        let mut group = self.file.next_row_group()?;
        self.columns.all().into_iter().try_for_each(|column| column.append_to(&mut group))?;
        group.close()?;
        self.group_rows = 0;
        self.file.flush()?;
        self.pass_on()
    }

    fn pass_on(&mut self) -> io::Result<()> {
        self.out.write_all(&std::mem::take(self.file.inner_mut()))
    }
}

impl Encoder for Parquet {
    type ContainerCells = ContainerCells;
    type LabelCells = [Bytes; 2];

    const DOUBLES_QUOTES: bool = false;

    fn container_cells(id: u64, parent: &str, name: &str) -> ContainerCells {
        let mut name = Bytes::from([parent, name].concat());
        ContainerCells { id: id.cast_signed(), parent: name.split_to(parent.len()), name }
    }

    fn label_cells(label: &Label) -> [Bytes; 2] {
        [&label.type_name, &label.name].map(|text| Bytes::copy_from_slice(text.as_bytes()))
    }

    #[inline(never)]
    fn write(&mut self, row: Row<'_, Self>) -> io::Result<()> {
        let (start, end) = (self.signed_time(row.span.start), self.signed_time(row.span.end));
        let fields = if row.fields.is_empty() {
            Bytes::from_static(b"{}")
        } else {
            let mut json = Vec::with_capacity(64);
            row.fields.push_to(&mut json);
            json.into()
        };
        (self.batch_rows, self.batch_bytes) = (self.batch_rows + 1, self.batch_bytes + fields.len());
        let (columns, [type_name, name]) = (&mut self.columns, row.label);
        columns.kind.push(Bytes::from_static(row.kind.name().as_bytes()));
        columns.container_id.push(row.container.id);
        columns.parent.push(row.container.parent.clone());
        columns.container.push(row.container.name.clone());
        columns.type_name.push(type_name.clone());
        columns.name.push(name.clone());
        columns.start.push(start);
        columns.end.push(end);
        columns.duration.push(end - start);
        columns.depth.push(row.depth as i32);
        columns.value.push(row.value);
        columns.target_id.push(row.target.id);
        columns.target.push(row.target.name.clone());
        columns.fields.push(fields);
        if (self.batch_rows >= BATCH_ROWS || self.batch_bytes >= BATCH_BYTES)
            && (self.encode_batch()? >= GROUP_BYTES || self.group_rows >= GROUP_ROWS)
        {
            self.end_group()?;
        }
        Ok(())
    }

    /// No reader can use the file before its footer, so the row group stays open.
    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }

    fn finish(&mut self) -> io::Result<()> {
        if self.batch_rows + self.group_rows > 0 {
            self.encode_batch()?;
            self.end_group()?;
        }
        self.file.finish()?;
        self.pass_on()?;
        self.out.flush()
    }
}
