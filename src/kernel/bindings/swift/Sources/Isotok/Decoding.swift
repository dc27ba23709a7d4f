internal import CIsotok

extension Tokenizer {
  /// The text of `tokenizer.decode(ids)` in `transformers`. Ids of no token are passed over.
  ///
  /// - Parameter cleanUp: `clean_up_tokenization_spaces`; by default as the model says.
  public func decode(
    _ ids: some Sequence<some BinaryInteger>, skipSpecialTokens: Bool = false, cleanUp: Bool? = nil
  ) throws -> String {
    let ids = try ids.map(checked(id:))
    let flags = flags(skipSpecialTokens, cleanUp)
    return try fetchText(about: likelyMostBytes(ids)) {
      isotok_decode(handle, ids, ids.count, flags, &$0)
    }
  }

  /// Decodes ids as a model makes them.
  ///
  /// - Parameters:
  ///   - prompt: The ids that came before. Their text is not given again.
  ///   - stop: The text ends before the first of these, also if it is a skipped special token.
  public func decodeStream(
    prompt: [Int] = [], stop: [String] = [], skipSpecialTokens: Bool = false, cleanUp: Bool? = nil
  ) throws -> DecodeStream {
    let prompt = try prompt.map(checked(id:))
    let flags = flags(skipSpecialTokens, cleanUp)
    let stream: OpaquePointer = try stop.map { try checked($0, "a stop string") }.withTexts {
      let stops = $0.map(\.data)
      return try made {
        isotok_stream_open(handle, flags, prompt, prompt.count, stops, stops.count, &$0)
      }
    }
    return DecodeStream(handle: stream, tokenizer: self, stops: stop)
  }
}

/// Gives the text of ids as they come, and never part of a Unicode scalar. It is for one task.
public final class DecodeStream {
  private let handle: OpaquePointer
  private let tokenizer: Tokenizer  // it may own the bytes that the stream reads
  private let stops: [String]

  fileprivate init(handle: OpaquePointer, tokenizer: Tokenizer, stops: [String]) {
    self.handle = handle
    self.tokenizer = tokenizer
    self.stops = stops
  }

  deinit { isotok_stream_close(handle) }

  /// The stop string at which the text has ended.
  public var stopped: String? {
    let index = Int(isotok_stream_stopped(handle))
    return index < 0 ? nil : stops[index]
  }

  /// The text that this id settles, which may be none.
  public func step(_ id: some BinaryInteger) throws -> String { try step([id]) }

  /// The text that these ids settle, which may be none.
  public func step(_ ids: some Sequence<some BinaryInteger>) throws -> String {
    let ids = try ids.map(checked(id:))
    return try text(about: likelyMostBytes(ids)) { isotok_stream_step(handle, ids, ids.count, &$0) }
  }

  /// The text that was held back. The next id starts a new text, without a prompt.
  public func flush() throws -> String {
    try text(about: likelyMostBytes([])) { isotok_stream_flush(handle, &$0) }
  }

  /// The call must be made only once. A text that did not fit waits for a step of no ids.
  private func text(about guess: Int, of call: (inout isotok_buffer) -> isotok_status) throws
    -> String
  {
    var isMade = false
    return try fetchText(about: guess) { out in
      defer { isMade = true }
      return isMade ? isotok_stream_step(handle, nil, 0, &out) : call(&out)
    }
  }
}

@available(*, unavailable)
extension DecodeStream: Sendable {}

private func likelyMostBytes(_ ids: [UInt32]) -> Int { 8 * ids.count + 32 }

private func flags(_ skipSpecialTokens: Bool, _ cleanUp: Bool?) -> UInt32 {
  let cleaning = cleanUp.map { $0 ? ISOTOK_CLEAN_UP : ISOTOK_NO_CLEAN_UP } ?? 0
  return UInt32(cleaning | (skipSpecialTokens ? ISOTOK_SKIP_SPECIAL : 0))
}
