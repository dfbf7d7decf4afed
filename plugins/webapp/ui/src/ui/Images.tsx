import { useEffect, useState } from 'react'
import { call, messageOf, url } from '../lib/api'
import type { Attachment } from '../lib/types'

/** Shows images that the host has stored. Nothing is fetched from elsewhere. */
export const Images = ({ of = [] }: { of?: Attachment[] }) => of.map((attachment, i) => <Image key={i} attachment={attachment} />)

function Image({ attachment }: { attachment: Attachment }) {
  const [source, setSource] = useState<string>()
  const [error, setError] = useState<string>()
  const path = url`/images?attachment=${JSON.stringify(attachment)}`
  useEffect(() => {
    const loading = call('GET', path).then(response => response.blob()).then(URL.createObjectURL)
    loading.then(setSource, cause => setError(messageOf(cause)))
    return () => void loading.then(URL.revokeObjectURL, () => {})
  }, [path])
  if (error) return <small role="alert">{error}</small>
  return <img className="attachment" src={source} alt={attachment.name ?? 'An image'} width={attachment.width} height={attachment.height} />
}
