// The entrant in Swift; bindings.py says what it does. It starts from strings, as an app does.
import Foundation
import Isotok

func digest(_ start: UInt32, _ numbers: some Sequence<some BinaryInteger>) -> UInt32 {
  numbers.reduce(start) { 31 &* $0 &+ UInt32($1) }
}

func sentences(_ tok: Tokenizer, _ texts: [String], digests: Bool) throws -> UInt32 {
  try texts.reduce(0) { sum, text in
    let ids = try tok.encode(text)
    return digests ? digest(sum, ids) : sum
  }
}

func batches(_ tok: Tokenizer, _ texts: [String], rows: Int, digests: Bool) throws -> UInt32 {
  try stride(from: 0, to: texts.count, by: rows).reduce(0) { sum, first in
    let batch = try tok.encodeBatch(Array(texts[first..<first + rows]), options: Options(padId: 0))
    return digests ? [batch.inputIds, batch.attentionMask, batch.typeIds].reduce(sum, digest) : sum
  }
}

let arguments = CommandLine.arguments
let tok = try Tokenizer(contentsOf: URL(fileURLWithPath: arguments[1]))
let lines = try Data(contentsOf: URL(fileURLWithPath: arguments[2])).split(separator: 10)
let (texts, rows) = (lines.map { String(decoding: $0, as: UTF8.self) }, Int(arguments[3])!)
while let line = readLine() {
  let (digests, isBatch) = (line.hasPrefix("digest"), line.hasSuffix("batch"))
  var sum: UInt32 = 0
  let time = try ContinuousClock().measure {
    sum =
      try isBatch
      ? batches(tok, texts, rows: rows, digests: digests) : sentences(tok, texts, digests: digests)
  }
  FileHandle.standardOutput.write(Data("\(digests ? Double(sum) : time / .seconds(1))\n".utf8))
}
