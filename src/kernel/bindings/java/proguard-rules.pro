# For R8 and ProGuard: the JNI library finds these by their names.
-keep class isotok.Native {
  native <methods>;
  static void fail(int, byte[]);
}
