internal import CIsotok
import Foundation

/// `Int64`, as ONNX Runtime takes, or `Int32`, as Core ML takes. No other type may conform.
public protocol TensorElement: FixedWidthInteger, Sendable {}
extension Int32: TensorElement {}
extension Int64: TensorElement {}

/// A model's inputs for many texts. Each tensor has one row after the other.
public struct Batch<Element: TensorElement>: Sendable {
  /// Numbers where the runtime has written them. `Array(tensor)` makes a copy.
  public struct Tensor: RandomAccessCollection, ContiguousBytes, @unchecked Sendable {
    fileprivate let memory: BatchMemory
    fileprivate let numbers: UnsafeBufferPointer<Element>

    public var startIndex: Int { 0 }
    public var endIndex: Int { numbers.count }

    public subscript(index: Int) -> Element {
      precondition(indices.contains(index), "Index out of range")
      return withUnsafeBufferPointer { $0[index] }
    }

    public func withUnsafeBufferPointer<Result>(
      _ body: (UnsafeBufferPointer<Element>) throws -> Result
    ) rethrows -> Result {
      try withExtendedLifetime(memory) { try body(numbers) }
    }

    public func withUnsafeBytes<Result>(_ body: (UnsafeRawBufferPointer) throws -> Result) rethrows
      -> Result
    {
      try withUnsafeBufferPointer { try body(UnsafeRawBufferPointer($0)) }
    }

    public func withContiguousStorageIfAvailable<Result>(
      _ body: (UnsafeBufferPointer<Element>) throws -> Result
    ) rethrows -> Result? {
      try withUnsafeBufferPointer(body)
    }
  }

  fileprivate let memory: BatchMemory
  private let isFlat: Bool

  public var rows: Int { memory.batch.rows }
  /// The number of rows and their width, or for a flat batch the number of all tokens.
  public var shape: [Int] { isFlat ? [memory.batch.size] : [rows, memory.batch.width] }
  /// How many texts have lost tokens.
  public var truncated: Int { memory.batch.truncated }

  public var inputIds: Tensor { tensor(memory.batch.ids, memory.batch.size) }
  /// 0 for padding, else 1.
  public var attentionMask: Tensor { tensor(memory.batch.attention_mask, memory.batch.size) }
  public var typeIds: Tensor { tensor(memory.batch.type_ids, memory.batch.size) }
  /// Where each row starts in the other tensors. A static model takes these as its `offsets`.
  public var starts: Tensor { tensor(memory.batch.starts, rows) }

  fileprivate init(
    _ options: Options, flat: Bool,
    call: (UnsafePointer<isotok_options>, inout UnsafeMutablePointer<isotok_batch>?) ->
      isotok_status
  ) throws {
    guard Element.self == Int64.self || Element.self == Int32.self else {
      throw IsotokError(.badArgument, "a tensor holds Int32 or Int64, not \(Element.self)")
    }
    let flags = (Element.self == Int32.self ? ISOTOK_INT32 : 0) | (flat ? ISOTOK_FLAT : 0)
    memory = try options.withC(adding: flags) { options in
      BatchMemory(try made { call(options, &$0) })
    }
    isFlat = flat
  }

  private func tensor(_ start: UnsafeRawPointer?, _ count: Int) -> Tensor {
    let first = start?.assumingMemoryBound(to: Element.self)
    return Tensor(memory: memory, numbers: UnsafeBufferPointer(start: first, count: count))
  }
}

/// A long text as rows that overlap.
public struct Windows<Element: TensorElement>: Sendable {
  public let batch: Batch<Element>
  /// For each row, its part of the text.
  public let spans: [Range<String.Index>]
  /// For each element of ``Batch/inputIds``, its place in the text, as in ``Encoding/offsets``.
  public let offsets: [Range<String.Index>]
}

extension Tokenizer {
  /// One row for each text, padded to the longest or to ``Options/padLength``.
  ///
  /// - Parameters:
  ///   - pairs: A second text for each, which counts even if it is empty.
  ///   - flat: No padding: one row follows the other, as a static model takes them.
  public func encodeBatch<Element>(
    _ texts: [String], pairs: [String]? = nil, as type: Element.Type = Int64.self,
    flat: Bool = false, options: Options = Options()
  ) throws -> Batch<Element> {
    if let pairs, pairs.count != texts.count {
      throw IsotokError(.badArgument, "there are \(texts.count) texts, but \(pairs.count) pairs")
    }
    return try Batch(options, flat: flat) { options, batch in
      texts.withTexts { firsts in
        pairs?.withTexts { isotok_encode_batch(handle, firsts, $0, firsts.count, options, &batch) }
          ?? isotok_encode_batch(handle, firsts, nil, firsts.count, options, &batch)
      }
    }
  }

  /// Cuts a text into rows of at most ``Options/maxLength`` ids, or the limit of
  /// ``Options/embedding``. Each repeats `overlap` tokens of the one before, as with `stride` and
  /// `return_overflowing_tokens` in `transformers`. With a prompt or chat template, each row is
  /// instead the whole input for its span of the text.
  public func encodeWindows<Element>(
    _ text: String, overlap: Int = 0, as type: Element.Type = Int64.self, flat: Bool = false,
    options: Options
  ) throws -> Windows<Element> {
    let overlap = try checked(overlap, "overlap", from: 0)
    let batch = try Batch<Element>(options, flat: flat) { options, batch in
      text.withText { isotok_encode_windows(handle, $0.data, $0.size, overlap, options, &batch) }
    }
    let rows = batch.memory.batch
    var cursor = IndexCursor(text)
    return Windows(
      batch: batch,
      spans: (0..<rows.rows).map { cursor.range(of: $0, in: rows.spans) },
      offsets: (0..<rows.size).map { cursor.range(of: $0, in: rows.offsets) })
  }
}

/// Nothing writes to it, so threads can share it.
private final class BatchMemory: @unchecked Sendable {
  private let pointer: UnsafeMutablePointer<isotok_batch>

  var batch: isotok_batch { pointer.pointee }

  init(_ pointer: UnsafeMutablePointer<isotok_batch>) { self.pointer = pointer }
  deinit { isotok_batch_free(pointer) }
}
