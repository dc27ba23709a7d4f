/// Reads a line of JSON. Foundation will not do: its decoder ends the program on a damaged key, and
/// some versions of it drop a byte order mark from the start of a string.
struct Question {
  struct Fault: Error, CustomStringConvertible {
    let description: String
  }

  private static let mostDepth = 200
  private var rest: ArraySlice<UInt16>
  private var found: [UInt16]?

  /// The string `"text"` of the line's object.
  static func text(of line: some Collection<UInt8>) throws -> String {
    let whole = String(decoding: line, as: UTF8.self)
    guard whole.utf8.elementsEqual(line) else { throw Fault(description: "the line is not UTF-8") }
    var question = Question(rest: Array(whole.utf16)[...])
    try question.readValue(depth: 0)
    question.skipBlanks()
    guard question.rest.isEmpty else { throw expected("the end of the line") }
    guard let units = question.found else { throw expected("an object with a string \"text\"") }
    let text = String(decoding: units, as: UTF16.self)
    guard text.utf16.elementsEqual(units) else {
      throw Fault(description: "the text has a lone surrogate")
    }
    return text
  }

  /// Gives the value if it is a string.
  @discardableResult
  private mutating func readValue(depth: Int) throws -> [UInt16]? {
    guard depth < Self.mostDepth else { throw Self.expected("less nesting") }
    if take("\"") { return try readString() }
    if take("[") {
      try readItems(until: "]") { try $0.readValue(depth: depth + 1) }
    } else if take("{") {
      try readItems(until: "}") { question in
        let key = try question.readValue(depth: depth + 1)
        guard let key, question.take(":") else { throw Self.expected("a key and a colon") }
        let value = try question.readValue(depth: depth + 1)
        if depth == 0, key.elementsEqual("text".utf16) { question.found = value }
      }
    } else {
      let word = take(count: rest.prefix { !",]} \t\r".utf16.contains($0) }.count)
      let plain = #/true|false|null|-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?/#
      guard word.wholeMatch(of: plain) != nil else { throw Self.expected("a value") }
    }
    return nil
  }

  private mutating func readItems(until end: Unicode.Scalar, _ read: (inout Self) throws -> Void)
    throws
  {
    if take(end) { return }
    repeat { try read(&self) } while take(",")
    guard take(end) else { throw Self.expected("a comma or \(end)") }
  }

  private mutating func readString() throws -> [UInt16] {
    var units: [UInt16] = []
    while let unit = rest.popFirst(), unit >= UInt8(ascii: " ") {
      if unit == UInt8(ascii: "\"") { return units }
      units.append(unit == UInt8(ascii: "\\") ? try readEscape() : unit)
    }
    throw Self.expected("the end of a string")
  }

  private mutating func readEscape() throws -> UInt16 {
    let letter = take(count: 1)
    let meanings = zip("bfnrt\"\\/", "\u{8}\u{C}\n\r\t\"\\/".utf16)
    if let (_, unit) = meanings.first(where: { String($0.0) == letter }) { return unit }
    let digits = take(count: 4)
    guard letter == "u", digits.allSatisfy(\.isHexDigit), let unit = UInt16(digits, radix: 16)
    else { throw Self.expected("an escape") }
    return unit
  }

  private mutating func take(_ mark: Unicode.Scalar) -> Bool {
    skipBlanks()
    guard rest.first == UInt16(mark.value) else { return false }
    rest.removeFirst()
    return true
  }

  private mutating func take(count: Int) -> String {
    defer { rest = rest.dropFirst(count) }
    return String(decoding: rest.prefix(count), as: UTF16.self)
  }

  private mutating func skipBlanks() { rest = rest.drop(while: " \t\r".utf16.contains) }

  private static func expected(_ what: String) -> Fault {
    Fault(description: "bad JSON: expected \(what)")
  }
}
