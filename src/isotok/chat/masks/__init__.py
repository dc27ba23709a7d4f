"""Find what the assistant wrote in a rendered chat, with a template that does not say.

The chat is rendered again as its *shadow*, in which a number, a *mark*, stands for each text. In
that *skeleton* it is plain who wrote what, and `turns` finds where each answer begins and ends.

Invariant: a skeleton is used only if putting the texts back for its marks gives the real rendering,
to the last character. So it can be kept for all chats of the same shape, and no text can imitate
the template. No span holds a mark of another role. Where either fails, there is an error.
"""
