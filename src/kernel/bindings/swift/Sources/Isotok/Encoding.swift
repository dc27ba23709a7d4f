internal import CIsotok

/// All about the tokens of one text or pair. Each array has an element for each token.
public struct Encoding: Sendable, Hashable {
  public let ids: [Int]
  /// 0 for padding, else 1.
  public let attentionMask: [Int]
  public let typeIds: [Int]
  /// Token `i` stands for `text[offsets[i]]`, or for `pair[offsets[i]]` if its sequence id is 1.
  /// A range holds whole Unicode scalars, but may hold only part of a `Character`.
  /// It is empty for the template, the prompt and padding.
  public let offsets: [Range<String.Index>]
  /// 0 for `text`, 1 for `pair`, and nil for the template and padding.
  public let sequenceIds: [Int?]
  /// The number of the token's word; nil for the template and padding.
  public let wordIds: [Int?]
  /// Whether tokens were cut off.
  public let truncated: Bool
}

extension Tokenizer {
  /// The ids of `tokenizer.encode(text, pair)` in `transformers`.
  /// As there, an empty `pair` counts as none, unless with ``Options/embedding``.
  public func encode(_ text: String, pair: String? = nil, options: Options = Options()) throws
    -> [Int]
  {
    try encode(text, pair, options, detailed: false) { integers($0.ids, $0.size) }
  }

  /// The ids of ``encode(_:pair:options:)``, with their masks and places.
  public func encodeDetailed(_ text: String, pair: String? = nil, options: Options = Options())
    throws -> Encoding
  {
    try encode(text, pair, options, detailed: true) { out in
      Encoding(
        ids: integers(out.ids, out.size),
        attentionMask: integers(out.attention_mask, out.size),
        typeIds: integers(out.type_ids, out.size),
        offsets: ranges(of: out, in: text, pair ?? ""),
        sequenceIds: optionals(out.sequence_ids, out.size),
        wordIds: optionals(out.word_ids, out.size),
        truncated: out.truncated != 0)
    }
  }

  /// The number of ids, without padding. It stops at ``Options/maxLength``, and reads no further.
  public func count(_ text: String, options: Options = Options()) throws -> Int {
    var count = 0
    try options.withC { options in
      try text.withText { try check(isotok_count(handle, $0.data, $0.size, options, &count)) }
    }
    return count
  }

  private func encode<Result>(
    _ text: String, _ pair: String?, _ options: Options, detailed: Bool,
    read: (isotok_encoding) -> Result
  ) throws -> Result {
    try options.withC { stated in
      var out = isotok_encoding()
      out.size = likelyMostIds(bytes: text.utf8.count + (pair?.utf8.count ?? 0), options)
      while true {
        let words = out.size * (detailed ? isotok_encoding.wordsForEachToken : 1)
        let result: Result? = try withUnsafeTemporaryAllocation(of: UInt32.self, capacity: words) {
          out.point(into: $0.baseAddress!, detailed: detailed)
          let status = text.withText { first in
            pair?.withText {
              isotok_encode_pair(handle, first.data, first.size, $0.data, $0.size, stated, &out)
            } ?? isotok_encode(handle, first.data, first.size, stated, &out)
          }
          if status == ISOTOK_TOO_SMALL { return nil }
          try check(status)
          return read(out)
        }
        if let result { return result }
      }
    }
  }
}

/// Too few only cost a second call.
private func likelyMostIds(bytes: Int, _ options: Options) -> Int {
  let templateAndPrompt = 64
  let unpadded = min(bytes + templateAndPrompt, options.maxLength ?? .max)
  return min(max(unpadded, options.padLength ?? 0), mostIdsToReserve)
}

/// As in `transformers`, a post-processor may number the texts in another way than 0 and 1. So a
/// sequence id is believed only if the token fits into that text.
private func ranges(of out: isotok_encoding, in text: String, _ pair: String)
  -> [Range<String.Index>]
{
  var cursors = [IndexCursor(text), IndexCursor(pair)]
  let sizes = [text.utf8.count, pair.utf8.count]
  return (0..<out.size).map { token in
    let side = out.sequence_ids[token] == 1 ? 1 : 0
    let fits = max(out.offsets[2 * token], out.offsets[2 * token + 1]) <= sizes[side]
    return cursors[fits ? side : 1 - side].range(of: token, in: out.offsets)
  }
}

private func integers(_ first: UnsafePointer<UInt32>, _ count: Int) -> [Int] {
  Array(unsafeUninitializedCapacity: count) { room, written in
    for i in 0..<count { room[i] = Int(first[i]) }
    written = count
  }
}

private func optionals(_ first: UnsafePointer<Int32>, _ count: Int) -> [Int?] {
  UnsafeBufferPointer(start: first, count: count).map { $0 < 0 ? nil : Int($0) }
}

extension isotok_encoding {
  fileprivate static let wordsForEachToken = 7

  /// Lays out arrays for `size` tokens.
  fileprivate mutating func point(into room: UnsafeMutablePointer<UInt32>, detailed: Bool) {
    (capacity, ids) = (size, room)
    guard detailed else { return }
    attention_mask = room + size
    type_ids = room + 2 * size
    offsets = room + 3 * size
    sequence_ids = UnsafeMutableRawPointer(room + 5 * size).bindMemory(
      to: Int32.self, capacity: 2 * size)
    word_ids = sequence_ids + size
  }
}
