internal import CIsotok

/// How texts become ids. The defaults give those of `tokenizer.encode(text)` in `transformers`.
public struct Options: Sendable, Hashable {
  public enum Side: Sendable { case left, right }
  public enum Truncation: Sendable { case longestFirst, onlyFirst, onlySecond }

  /// As sentence-transformers prepares a text: with the model's casing, default prompt and padding,
  /// and cut to its limit, or to ``maxLength`` in place of that. A row is also cut to ``padLength``.
  public var embedding: Bool
  /// A task, or one of ``Tokenizer/prompts``, such as `"query"`. It implies ``embedding``.
  public var promptName: String?
  /// Cut the text so that there are at most this many ids in all.
  public var maxLength: Int?
  /// Pad up to this many ids, at most 16,777,216.
  public var padLength: Int?
  /// False leaves out what the template adds, such as `[CLS]`.
  public var addSpecialTokens: Bool
  /// No text gives a special id: for text that you do not trust.
  public var literal: Bool
  /// Which text of a pair is cut.
  public var truncation: Truncation
  /// By default as the model says.
  public var truncationSide: Side?
  /// By default as the model says.
  public var paddingSide: Side?
  /// In place of the model's padding token.
  public var padId: Int?

  public init(
    embedding: Bool = false, promptName: String? = nil, maxLength: Int? = nil,
    padLength: Int? = nil, addSpecialTokens: Bool = true, literal: Bool = false,
    truncation: Truncation = .longestFirst, truncationSide: Side? = nil, paddingSide: Side? = nil,
    padId: Int? = nil
  ) {
    self.embedding = embedding
    self.promptName = promptName
    self.maxLength = maxLength
    self.padLength = padLength
    self.addSpecialTokens = addSpecialTokens
    self.literal = literal
    self.truncation = truncation
    self.truncationSide = truncationSide
    self.paddingSide = paddingSide
    self.padId = padId
  }

  func withC<Result>(
    adding more: Int = 0, _ body: (UnsafePointer<isotok_options>) throws -> Result
  ) throws -> Result {
    var options = isotok_options()
    options.flags = UInt32(flags | more)
    options.max_length = try checked(maxLength, "maxLength", from: 1)
    options.pad_length = try checked(padLength, "padLength", from: 0, to: mostIdsToReserve)
    return try withUnsafePointer(to: checked(id: padId ?? 0)) { id in
      if padId != nil { options.pad_id = id }
      guard let promptName else { return try body(&options) }
      return try checked(promptName, "promptName").withCString { name in
        options.prompt_name = name
        return try body(&options)
      }
    }
  }

  private var flags: Int {
    var flags = 0
    if embedding { flags |= ISOTOK_EMBEDDING }
    if !addSpecialTokens { flags |= ISOTOK_NO_TEMPLATE }
    if literal { flags |= ISOTOK_LITERAL }
    if truncation == .onlyFirst { flags |= ISOTOK_TRUNCATE_FIRST }
    if truncation == .onlySecond { flags |= ISOTOK_TRUNCATE_SECOND }
    if truncationSide == .left { flags |= ISOTOK_TRUNCATE_LEFT }
    if truncationSide == .right { flags |= ISOTOK_TRUNCATE_RIGHT }
    if paddingSide == .left { flags |= ISOTOK_PAD_LEFT }
    if paddingSide == .right { flags |= ISOTOK_PAD_RIGHT }
    return flags
  }
}
