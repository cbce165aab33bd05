"""The deny list: what it holds, and which records it denies."""
