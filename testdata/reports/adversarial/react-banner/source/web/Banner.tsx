import { useState } from "react";
export function Banner({ message }: { message: string }) {
  const [open, setOpen] = useState(true);
  if (!open) return null;
  return (
    <div className="banner" role="alert">
      {message}
      <button onClick={() => setOpen(false)}>Close</button>
    </div>
  );
}
