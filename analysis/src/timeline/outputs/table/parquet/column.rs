//! One column of the open row group.
//!
//! A file has a group's columns one after the other, but rows fill them all at once. So each is encoded and compressed
//! into memory of its own, and copied to the file when the group ends.

use bytes::Bytes;
use parquet::column::page::{CompressedPage, PageWriteSpec, PageWriter};
use parquet::column::writer::{ColumnWriterImpl, get_column_writer, get_typed_column_writer};
use parquet::data_type::DataType;
use parquet::errors::Result;
use parquet::file::properties::WriterPropertiesPtr;
use parquet::file::writer::{SerializedPageWriter, SerializedRowGroupWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;
use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub struct Column<T: DataType> {
    batch: Vec<T::T>,
    writer: Option<ColumnWriterImpl<'static, T>>,
    pages: Pages,
}

pub trait AnyColumn {
    /// Encodes the values that were pushed. Returns the bytes of the pages so far.
    fn encode(&mut self, descriptor: &ColumnDescPtr, properties: &WriterPropertiesPtr) -> Result<usize>;
    fn append_to(&mut self, group: &mut SerializedRowGroupWriter<'_, Vec<u8>>) -> Result<()>;
}

impl<T: DataType> Default for Column<T> {
    fn default() -> Self {
        Self { batch: Vec::new(), writer: None, pages: Pages::default() }
    }
}

impl<T: DataType> Column<T> {
    pub fn push(&mut self, value: impl Into<T::T>) {
        self.batch.push(value.into());
    }
}

impl<T: DataType> AnyColumn for Column<T> {
    fn encode(&mut self, descriptor: &ColumnDescPtr, properties: &WriterPropertiesPtr) -> Result<usize> {
        let writer = self.writer.get_or_insert_with(|| {
            let pages = Box::new(self.pages.clone());
            get_typed_column_writer::<T>(get_column_writer(descriptor.clone(), properties.clone(), pages))
        });
        writer.write_batch(&self.batch, None, None)?;
        self.batch.clear();
        Ok(self.pages.bytes().len())
    }

    fn append_to(&mut self, group: &mut SerializedRowGroupWriter<'_, Vec<u8>>) -> Result<()> {
        let Some(writer) = self.writer.take() else { return Ok(()) };
        let closed = writer.close()?;
        group.append_column(&Bytes::from(std::mem::take(&mut *self.pages.bytes())), closed)
    }
}

/// Shared with the column's writer, which never gives it back.
#[derive(Clone, Default)]
struct Pages(Arc<Mutex<Vec<u8>>>);

impl Pages {
    fn bytes(&self) -> MutexGuard<'_, Vec<u8>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl PageWriter for Pages {
    fn write_page(&mut self, page: CompressedPage) -> Result<PageWriteSpec> {
        let mut bytes = self.bytes();
        let offset = bytes.len() as u64;
        let mut sink = TrackedWrite::new(&mut *bytes);
        let mut written = SerializedPageWriter::new(&mut sink).write_page(page)?;
        sink.flush()?;
        written.offset = offset;
        Ok(written)
    }

    fn close(&mut self) -> Result<()> {
        Ok(())
    }
}
